# Fuzzes each parser for FUZZ_TIME. An input that fails is saved in its package's testdata/fuzz.
# It is not a suite, since chance decides what it finds. go test runs the seeds.
source "$(dirname "$0")/tools.sh"

for package in mrruntime/format e2e/fuzz; do
  go test -c -fuzz . -o "$tools/fuzz.test" "./$package"
  for target in $("$tools/fuzz.test" -test.list '^Fuzz'); do
    echo "$target"
    (cd "$package" && "$tools/fuzz.test" -test.run '^$' -test.fuzz "^$target\$" \
      -test.fuzztime "${FUZZ_TIME:-2s}" -test.fuzzminimizetime 1s -test.fuzzcachedir "$tools/fuzz" | tail -n 30)
  done
done
