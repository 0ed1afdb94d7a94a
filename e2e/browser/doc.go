// Package browser tests what operators and users look at: the pages in headless
// Chromium, each diagnosis on a job that has the problem, and the alert rules.
// It needs the build tag "browser", and .ci/suites/browser.sh runs it.
package browser
