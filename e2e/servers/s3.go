package servers

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/weftmr/weft/internal/storage"
)

// Bucket is the only one that an S3 has.
const Bucket = "weft"

// S3 is an S3 server. From StartS3, Env is that of a daemon: its own key may do anything,
// and the one it shares reaches the data area of any store in Root/stores.
type S3 struct {
	Server
	// UserEnv is Env with a key that reaches only Root/user.
	UserEnv map[string]string
	// Client has the daemon's own key.
	Client *minio.Client
}

// identity is a key in SeaweedFS's configuration.
type identity struct {
	Name        string   `json:"name"`
	Credentials [1]key   `json:"credentials"`
	Actions     []string `json:"actions"`
}

type key struct {
	ID     string `json:"accessKey"`
	Secret string `json:"secretKey"`
}

func confinedTo(pattern string) []string {
	scope := ":" + Bucket + "/" + pattern
	return []string{"Read" + scope, "Write" + scope, "List" + scope}
}

func newKey() key { return key{rand.Text()[:20], rand.Text()} }

func (k key) env(address string) map[string]string {
	return map[string]string{
		storage.EndpointVariable: "http://" + address, storage.RegionVariable: "us-east-1", "AWS_EC2_METADATA_DISABLED": "true",
		storage.AccessKeyVariable: k.ID, storage.SecretKeyVariable: k.Secret, storage.SessionTokenVariable: "",
	}
}

// StartS3 starts SeaweedFS, which keeps its data in dir.
func StartS3(ctx context.Context, dir string) (*S3, error) {
	own, shared, user := newKey(), newKey(), newKey()
	config, err := json.Marshal(map[string][]identity{"identities": {
		{"store", [1]key{own}, []string{"Admin"}},
		{"shared", [1]key{shared}, confinedTo("stores/*/data/*")},
		{"user", [1]key{user}, confinedTo("user/*")},
	}})
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(dir, "s3.json"), config, 0o600); err != nil {
		return nil, err
	}
	flags, address, err := portFlags()
	if err != nil {
		return nil, err
	}

	s := &S3{Server: Server{Env: own.env(address), dir: dir}, UserEnv: user.env(address)}
	s.Env["STORE_DATA_"+storage.AccessKeyVariable], s.Env["STORE_DATA_"+storage.SecretKeyVariable] = shared.ID, shared.Secret
	return s, s.serve(ctx, address, own, runSeaweed, flags...)
}

// StartMinIO keeps its data in dir. It has only one key, and needs minio on the PATH.
func StartMinIO(ctx context.Context, dir string) (*S3, error) {
	_, address, err := portFlags()
	if err != nil {
		return nil, err
	}
	own := newKey()
	s := &S3{Server: Server{Env: own.env(address), dir: dir}}
	return s, s.serve(ctx, address, own, runMinIO, address, own.ID, own.Secret)
}

// serve runs a script, and makes the bucket.
func (s *S3) serve(ctx context.Context, address string, own key, script string, args ...string) (err error) {
	s.Root = "s3://" + Bucket
	s.Client, err = minio.New(address, &minio.Options{Creds: credentials.NewStaticV4(own.ID, own.Secret, ""), Region: "us-east-1"})
	if err != nil {
		return err
	}
	cmd := exec.Command("sh", append([]string{"-c", script, "sh"}, args...)...)
	cmd.Dir, cmd.Env = s.dir, []string{"HOME=" + s.dir, "PATH=" + os.Getenv("PATH")}
	if err := s.start(cmd); err != nil {
		return err
	}
	return s.await(func() bool {
		_ = s.Client.MakeBucket(ctx, Bucket, minio.MakeBucketOptions{}) // an earlier try may have
		_, err := s.Client.PutObject(ctx, Bucket, "ready", strings.NewReader("yes"), 3, minio.PutObjectOptions{})
		return err == nil
	})
}

// untilInputEnds follows a command that ends in "&", after "exec 3<&0".
const untilInputEnds = `
server=$!
(read -r _ <&3; kill -9 $server) &
wait $server
`

// runMinIO reads through the page cache, as the other servers do.
const runMinIO = `exec 3<&0
MINIO_ROOT_USER=$2 MINIO_ROOT_PASSWORD=$3 MINIO_UPDATE=off MINIO_BROWSER=off MINIO_API_ODIRECT=off minio server --address "$1" data &` + untilInputEnds

// runSeaweed also removes the sockets that the server puts in /tmp.
const runSeaweed = `exec 3<&0
weed server -dir . -ip 127.0.0.1 -s3 -s3.config s3.json -s3.port.iceberg 0 -master.telemetry=false -master.peers none \
	-master.volumeSizeLimitMB 4096 -volume.max 100 -volume.minFreeSpace 0 "$@" &` + untilInputEnds + `
for flag; do rm -f /tmp/seaweedfs-*-"${flag#*=}".sock; done`

// portFlags gives each of the server's parts free ports, and returns S3's address.
func portFlags() (flags []string, address string, err error) {
	for _, part := range []string{"master", "volume", "filer", "s3"} {
		for _, protocol := range []string{".grpc", ""} {
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			if err != nil {
				return nil, "", err
			}
			defer listener.Close()
			address = listener.Addr().String()
			flags = append(flags, fmt.Sprintf("-%s.port%s=%d", part, protocol, listener.Addr().(*net.TCPAddr).Port))
		}
	}
	return flags, address, nil
}
