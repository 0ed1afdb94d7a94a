package storage

import (
	"bytes"
	"cmp"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// hdfsConfVariable stands in for Hadoop's files in a job's processes. Nodes need
// not have those, and a job must not read the keys that they may hold.
const hdfsConfVariable = "HDFS_CLIENT_CONF"

// clientKeys start the settings that a client of HDFS reads.
var clientKeys = []string{
	"fs.default", "dfs.nameservices", "dfs.ha.namenodes.", "dfs.namenode.rpc-address", "dfs.namenode.http-address", "dfs.namenode.https-address",
	"dfs.http.policy", "dfs.client.use.datanode.hostname", "dfs.data.transfer.protection", "dfs.encrypt.data.transfer", "hadoop.security.authentication",
}

// HDFSVariables returns those with which a job finds HDFS as this process does.
func HDFSVariables() map[string]string {
	conf, _ := HadoopConf() // a path on HDFS reports the error
	conf = maps.Clone(conf)
	maps.DeleteFunc(conf, func(key, _ string) bool {
		return !slices.ContainsFunc(clientKeys, func(start string) bool { return strings.HasPrefix(key, start) })
	})
	if len(conf) == 0 {
		return nil
	}
	encoded, _ := json.Marshal(conf) // strings always can be
	return map[string]string{hdfsConfVariable: string(encoded)}
}

// HadoopConf returns the settings in this machine's core-site.xml and
// hdfs-site.xml, if it has any. Callers must not change them.
var HadoopConf = sync.OnceValues(func() (conf map[string]string, err error) {
	if encoded := os.Getenv(hdfsConfVariable); encoded != "" {
		if err := json.Unmarshal([]byte(encoded), &conf); err != nil {
			return nil, fmt.Errorf("%s: %w", hdfsConfVariable, err)
		}
		return conf, nil
	}
	dir := "/etc/hadoop/conf"
	if home := os.Getenv("HADOOP_HOME"); home != "" {
		dir = filepath.Join(home, "etc", "hadoop")
	}
	return loadHadoopConf(cmp.Or(os.Getenv("HADOOP_CONF_DIR"), dir))
})

func loadHadoopConf(dir string) (map[string]string, error) {
	conf := map[string]string{}
	for _, name := range []string{"core-site.xml", "hdfs-site.xml"} {
		settings, err := ReadHadoopConf(filepath.Join(dir, name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		maps.Copy(conf, settings)
	}
	// A value may name another setting, as in "${master}:8020".
	reference := regexp.MustCompile(`\$\{[^}]+\}`)
	expanded := map[string]string{}
	for key, value := range conf {
		expanded[key] = reference.ReplaceAllStringFunc(value, func(text string) string {
			return cmp.Or(conf[text[2:len(text)-1]], text)
		})
	}
	return expanded, nil
}

// ReadHadoopConf reads one of Hadoop's configuration files, and those it includes.
func ReadHadoopConf(file string) (map[string]string, error) {
	conf := map[string]string{}
	return conf, readHadoopFile(conf, file, map[string]bool{})
}

func readHadoopFile(conf map[string]string, file string, seen map[string]bool) error {
	if seen[file] {
		return fmt.Errorf("%s is included twice", file)
	}
	seen[file] = true
	content, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	var parsed struct {
		Elements []struct {
			XMLName  xml.Name
			Name     string    `xml:"name"`
			Value    string    `xml:"value"`
			Href     string    `xml:"href,attr"`
			Fallback *struct{} `xml:"fallback"`
		} `xml:",any"`
	}
	decoder := xml.NewDecoder(bytes.NewReader(content))
	decoder.CharsetReader = func(string, io.Reader) (io.Reader, error) { return nil, errors.New("save it as UTF-8") }
	if err := decoder.Decode(&parsed); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	for _, element := range parsed.Elements {
		switch included := element.Href; element.XMLName.Local {
		case "property":
			conf[strings.TrimSpace(element.Name)] = strings.TrimSpace(element.Value)
		case "include":
			if !filepath.IsAbs(included) {
				included = filepath.Join(filepath.Dir(file), included)
			}
			err := readHadoopFile(conf, included, seen)
			if err != nil && (element.Fallback == nil || !errors.Is(err, fs.ErrNotExist)) {
				return fmt.Errorf("%s: %v", file, err) //nolint:errorlint // this file is not the missing one
			}
		}
	}
	return nil
}

// nameService is one HDFS, with a name node or several that stand in for each other.
type nameService struct {
	name string
	// rpc holds addresses, and web the base URLs of WebHDFS.
	rpc, web []string
}

func findNameService(host string) (nameService, error) {
	conf, err := HadoopConf()
	if err != nil {
		return nameService{}, err
	}
	return nameServiceIn(conf, host)
}

// nameServiceIn gives a configured service its own name however it is reached,
// so that a path has one spelling.
func nameServiceIn(conf map[string]string, host string) (nameService, error) {
	defaultFS, isHDFS := strings.CutPrefix(cmp.Or(conf["fs.defaultFS"], conf["fs.default.name"]), "hdfs://")
	defaultHost, _, _ := strings.Cut(defaultFS, "/")
	if host == "" && (!isHDFS || defaultHost == "") {
		return nameService{}, explain(fs.ErrInvalid,
			"hdfs:/// names no name node, and no core-site.xml in HADOOP_CONF_DIR sets fs.defaultFS to one")
	}
	host = cmp.Or(host, defaultHost)
	for _, name := range commaList(conf["dfs.nameservices"]) {
		service := nameService{name: name}
		service.addNode(conf, "."+name)
		for _, node := range commaList(conf["dfs.ha.namenodes."+name]) {
			service.addNode(conf, "."+name+"."+node)
		}
		if host == name && len(service.rpc) == 0 {
			return service, explain(fs.ErrInvalid, "hdfs-site.xml gives no dfs.namenode.rpc-address for the name service %s", name)
		}
		if host == name || slices.Contains(service.rpc, withPort(host)) {
			return service, nil
		}
	}
	service := nameService{name: withPort(host), rpc: []string{withPort(host)}}
	if isHDFS && service.name == withPort(defaultHost) {
		service.addWeb(conf, "", service.name)
	}
	return service, nil
}

func (s *nameService) addNode(conf map[string]string, suffix string) {
	if rpc := conf["dfs.namenode.rpc-address"+suffix]; rpc != "" {
		s.rpc = append(s.rpc, withPort(rpc))
		s.addWeb(conf, suffix, withPort(rpc))
	}
}

func (s *nameService) addWeb(conf map[string]string, suffix, rpc string) {
	scheme := "http"
	if conf["dfs.http.policy"] == "HTTPS_ONLY" {
		scheme = "https"
	}
	host, port, err := net.SplitHostPort(conf["dfs.namenode."+scheme+"-address"+suffix])
	if err != nil {
		return
	}
	if host == "0.0.0.0" {
		host, _, _ = net.SplitHostPort(rpc)
	}
	s.web = append(s.web, scheme+"://"+net.JoinHostPort(host, port))
}

func withPort(host string) string {
	if _, _, err := net.SplitHostPort(host); err != nil {
		return host + ":8020"
	}
	return host
}

func commaList(text string) []string { return strings.Fields(strings.ReplaceAll(text, ",", " ")) }
