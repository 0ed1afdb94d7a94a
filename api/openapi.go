package api

import _ "embed"

// OpenAPI describes the REST API.
//
//go:embed openapi.yaml
var OpenAPI string

// ProtobufType, in an Accept header, asks for a job's spec or plan in binary form.
const ProtobufType = "application/x-protobuf"
