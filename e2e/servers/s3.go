package servers

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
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

// S3 is a SeaweedFS server. Env is that of a daemon: its own key may do anything,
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

// StartS3 keeps its data in dir.
func StartS3(ctx context.Context, dir string) (*S3, error) {
	newKey := func() key { return key{rand.Text()[:20], rand.Text()} }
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

	s := &S3{Server: Server{Root: "s3://" + Bucket, dir: dir}, UserEnv: map[string]string{
		storage.EndpointVariable: "http://" + address, storage.RegionVariable: "us-east-1", "AWS_EC2_METADATA_DISABLED": "true",
		storage.AccessKeyVariable: user.ID, storage.SecretKeyVariable: user.Secret, storage.SessionTokenVariable: "",
	}}
	s.Env = maps.Clone(s.UserEnv)
	maps.Copy(s.Env, map[string]string{
		storage.AccessKeyVariable: own.ID, storage.SecretKeyVariable: own.Secret,
		"STORE_DATA_" + storage.AccessKeyVariable: shared.ID, "STORE_DATA_" + storage.SecretKeyVariable: shared.Secret,
	})
	s.Client, err = minio.New(address, &minio.Options{Creds: credentials.NewStaticV4(own.ID, own.Secret, ""), Region: "us-east-1"})
	if err != nil {
		return nil, err
	}
	cmd := exec.Command("sh", append([]string{"-c", runSeaweed, "sh"}, flags...)...)
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH")}
	if err := s.start(cmd); err != nil {
		return nil, err
	}
	return s, s.await(func() bool {
		_ = s.Client.MakeBucket(ctx, Bucket, minio.MakeBucketOptions{}) // an earlier try may have
		_, err := s.Client.PutObject(ctx, Bucket, "ready", strings.NewReader("yes"), 3, minio.PutObjectOptions{})
		return err == nil
	})
}

// runSeaweed also removes the sockets that the server puts in /tmp.
const runSeaweed = `exec 3<&0
weed server -dir . -ip 127.0.0.1 -s3 -s3.config s3.json -s3.port.iceberg 0 -master.telemetry=false -master.peers none \
	-master.volumeSizeLimitMB 4096 -volume.max 100 -volume.minFreeSpace 0 "$@" &
server=$!
(read -r _ <&3; kill -9 $server) &
wait $server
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
