// Package hadoop runs real Hadoop, for the suites and benchmarks that compare
// Weft with it. It needs a JDK and Maven, and keeps what it fetches and compiles
// in the user's cache directory.
package hadoop

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

//go:embed pom.xml conf
var definition embed.FS

// QuickStart are the JVM flags for a run of seconds. They slow a long one.
var QuickStart = []string{"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"}

// home holds the definition, with the jars in lib.
var home = sync.OnceValues(func() (string, error) {
	return cached(definition, "", func(dir string) error {
		return run(dir, "mvn", "--batch-mode", "--quiet",
			"org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies", "-DoutputDirectory=lib")
	})
})

// Classpath lists our settings for Hadoop and its jars, fetching them if need be.
func Classpath() (string, error) {
	dir, err := home()
	if err != nil {
		return "", err
	}
	return joinPaths(filepath.Join(dir, "conf"), filepath.Join(dir, "lib", "*")), nil
}

// Compile compiles the Java files at the top of sources against Hadoop, and
// returns the directory of their classes.
func Compile(sources fs.FS) (string, error) {
	classpath, err := Classpath()
	if err != nil {
		return "", err
	}
	files, err := fs.Glob(sources, "*.java")
	if err != nil {
		return "", err
	}
	return cached(sources, classpath, func(dir string) error {
		return run(dir, "javac", append([]string{"-encoding", "UTF-8", "-proc:none", "-classpath", classpath}, files...)...)
	})
}

// JVM says how to start Java. The zero JVM has Hadoop's classes and Java's defaults.
type JVM struct {
	// Classes are directories to look in before Hadoop, such as Compile returns.
	Classes []string
	// Flags are for the JVM itself, such as QuickStart.
	Flags []string
}

// Command returns the command that runs a class. In it, this machine's name
// means loopback, and no other machine's name resolves.
func (j JVM) Command(ctx context.Context, class string, args ...string) (*exec.Cmd, error) {
	classpath, err := Classpath()
	if err != nil {
		return nil, err
	}
	hosts, err := hostsFile()
	if err != nil {
		return nil, err
	}
	flags := []string{
		"-classpath", joinPaths(append(slices.Clone(j.Classes), classpath)...),
		"-Djdk.net.hosts.file=" + hosts,
		"-Djava.net.preferIPv4Stack=true",
		"-Dfile.encoding=UTF-8",
		"--add-opens=java.base/java.lang=ALL-UNNAMED", // for the Guice in YARN's web servers
	}
	return exec.CommandContext(ctx, "java", slices.Concat(flags, j.Flags, []string{class}, args)...), nil
}

func hostsFile() (string, error) {
	name, err := os.Hostname()
	if err != nil {
		return "", err
	}
	hosts := "127.0.0.1 localhost " + name + "\n"
	dir, err := cached(embed.FS{}, hosts, func(dir string) error {
		return os.WriteFile(filepath.Join(dir, "hosts"), []byte(hosts), 0o666)
	})
	return filepath.Join(dir, "hosts"), err
}

func joinPaths(paths ...string) string { return strings.Join(paths, string(os.PathListSeparator)) }

func run(dir, program string, args ...string) error {
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return nil
}
