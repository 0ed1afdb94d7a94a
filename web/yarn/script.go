package yarn

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weftmr/weft/api/lazy"
)

var (
	placeholders = strings.NewReplacer("<LOG_DIR>", "${WEFT_LOG_DIR}", "<CPS>", ":", "{{", "$", "}}", "")
	variableName = lazy.Regexp(`^[A-Za-z_]\w*$`)
	reference    = lazy.Regexp(`\$\{?(\w+)`)
)

// launchScript does what YARN's launch_container.sh does. That puts each value,
// and the command, between double quotes as it is. Clients escape theirs for
// exactly this, so safer quoting would change what they mean. The script is the
// submitter's own, and runs in the submitter's container.
func launchScript(command string, env map[string]string) (string, error) {
	if strings.TrimSpace(command) == "" {
		return "", errors.New("am-container-spec needs commands.command")
	}
	var script strings.Builder
	script.WriteString(`export CONTAINER_ID="$WEFT_CONTAINER_ID" LOG_DIRS="$WEFT_LOG_DIR"` + "\n")
	unset := maps.Clone(env)
	// A variable comes after those that it refers to.
	var export func(name string)
	export = func(name string) {
		value, found := unset[name]
		if !found {
			return
		}
		delete(unset, name)
		value = placeholders.Replace(value)
		for _, match := range reference().FindAllStringSubmatch(value, -1) {
			export(match[1])
		}
		fmt.Fprintf(&script, "export %s=\"%s\"\n", name, value)
	}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if !variableName().MatchString(name) {
			return "", fmt.Errorf("%.60q is not a name for an environment variable", name)
		}
		export(name)
	}
	fmt.Fprintf(&script, "exec \"$BASH\" -c \"%s\"\n", placeholders.Replace(command))
	return script.String(), nil
}
