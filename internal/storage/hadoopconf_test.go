package storage

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

const hdfsSite = `<?xml version="1.0" encoding="UTF-8"?>
<?xml-stylesheet type="text/xsl" href="configuration.xsl"?>
<configuration>
  <!-- two name nodes -->
  <property><name>fs.defaultFS</name><value>hdfs://prod/</value></property>
  <property><name>dfs.nameservices</name><value>prod</value></property>
  <property><name>dfs.ha.namenodes.prod</name><value>
    a,
    b
  </value></property>
  <property><name>first</name><value>one</value></property>
  <property><name>dfs.namenode.rpc-address.prod.a</name><value>${first}:8020</value></property>
  <property><name>dfs.namenode.rpc-address.prod.b</name><value>two:9000</value></property>
  <property><name>dfs.namenode.http-address.prod.b</name><value>0.0.0.0:9870</value></property>
</configuration>
`

func TestANameServiceIsTheSameHoweverItIsNamedOrSaved(t *testing.T) {
	want := nameService{"prod", []string{"one:8020", "two:9000"}, []string{"http://two:9870"}}
	for form, text := range map[string]string{
		"plain":   hdfsSite,
		"Windows": "\ufeff" + strings.ReplaceAll(hdfsSite, "\n", "\r\n"),
	} {
		dir := t.TempDir()
		check(t, os.WriteFile(filepath.Join(dir, "hdfs-site.xml"), []byte(text), 0o666))
		conf, err := loadHadoopConf(dir)
		check(t, err)
		for _, host := range []string{"", "prod", "one", "two:9000"} {
			if got, err := nameServiceIn(conf, host); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s: hdfs://%s gave %+v and %v", form, host, got, err)
			}
		}
	}
}

func TestIncludedFilesAreRead(t *testing.T) {
	dir := t.TempDir()
	including := `<configuration xmlns:xi="http://www.w3.org/2001/XInclude"><xi:include href="ha.xml"/></configuration>`
	check(t, os.WriteFile(filepath.Join(dir, "core-site.xml"), []byte(including), 0o666))
	check(t, os.WriteFile(filepath.Join(dir, "ha.xml"), []byte(hdfsSite), 0o666))
	if conf := must(loadHadoopConf(dir)); conf["dfs.nameservices"] != "prod" {
		t.Errorf("got %v", conf)
	}
	check(t, os.WriteFile(filepath.Join(dir, "ha.xml"), []byte(including), 0o666))
	if _, err := loadHadoopConf(dir); err == nil || !strings.Contains(err.Error(), "ha.xml") {
		t.Errorf("a loop gave %v", err)
	}
}
