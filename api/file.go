package api

import "time"

// FileInfo describes a file or directory.
type FileInfo struct {
	// Path is spelled as the request spelled it.
	Path string `json:"path"`
	Size int64  `json:"size"`
	// Modified is zero for a directory on S3.
	Modified time.Time `json:"modified,omitzero"`
	IsDir    bool      `json:"isDir,omitempty"`
	// IsLink marks a symbolic link in a listing. The rest describes its target.
	IsLink bool `json:"isLink,omitempty"`
}

// FileList is what a directory holds, ordered by path.
type FileList struct {
	Files []FileInfo `json:"files"`
}
