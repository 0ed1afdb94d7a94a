package plugin

import (
	"debug/buildinfo"
	"errors"
	"fmt"
	"io/fs"
	"runtime/debug"
	"slices"
)

const sdkModule = "github.com/weftmr/weft"

// Platform returns the GOOS/GOARCH that a job's binary was built for, or says
// why the file is not one. It does not run the file.
func Platform(path string) (string, error) {
	info, err := buildinfo.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return "", err
	}
	if err != nil {
		return "", errors.New("the program is not a Weft job: it is not an executable built by Go")
	}
	isSDK := func(module *debug.Module) bool { return module.Path == sdkModule }
	if !isSDK(&info.Main) && !slices.ContainsFunc(info.Deps, isSDK) {
		return "", fmt.Errorf("the program is not a Weft job: %s does not import %s/mrruntime/mr", info.Path, sdkModule)
	}
	build := map[string]string{}
	for _, setting := range info.Settings {
		build[setting.Key] = setting.Value
	}
	return build["GOOS"] + "/" + build["GOARCH"], nil
}
