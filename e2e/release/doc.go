// Package release installs Weft as its users do, from a release archive and from
// a clone, and uses it outside the checkout. The tests need the build tag
// release, git, helm and systemd-analyze.
package release
