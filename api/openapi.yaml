openapi: 3.0.3
info:
  title: Weft
  version: "1"
  description: |
    Any ResourceManager serves any request, and every GET also takes HEAD.
    Unknown fields and query parameters
    are refused. After a 5xx answer a request may have taken effect; after a 4xx
    answer it has not. 503 means that there is no leader: try again.
  license: { name: Apache-2.0 }
security:
  - bearer: []

paths:
  /api/v1/jobs:
    post:
      operationId: submitJob
      summary: Submit a job. A refused one leaves nothing behind.
      parameters:
        - name: Idempotency-Key
          in: header
          description: Attaches to the user's running or succeeded job with this key, before any other check.
          schema: { type: string, maxLength: 256 }
        - name: Weft-Request-Id
          in: header
          description: Marks the retries of one submission. With the same key they attach to its job even if that has failed.
          schema: { type: string, maxLength: 256 }
      requestBody:
        required: true
        description: At most 4 MiB.
        content: { application/json: { schema: { $ref: "#/components/schemas/Submission" } } }
      responses:
        "201": { $ref: "#/components/responses/Job" }
        "200":
          description: The earlier job that the key names.
          content: { application/json: { schema: { $ref: "#/components/schemas/Job" } } }
        default: { $ref: "#/components/responses/Error" }
    get:
      operationId: listJobs
      summary: List jobs, newest first, without their counters.
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/page"
      responses:
        "200":
          description: One page.
          content: { application/json: { schema: { $ref: "#/components/schemas/JobPage" } } }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/jobs/{id}:
    get:
      operationId: getJob
      summary: A job's status, at once or by long poll.
      parameters:
        - $ref: "#/components/parameters/id"
        - name: wait
          in: query
          description: Hold the answer for up to this long (at most 10m), until the job ends.
          schema: { type: string, example: 30s }
        - name: revision
          in: query
          description: With wait, also answer as soon as the job's revision is not this one.
          schema: { type: string }
      responses:
        "200": { $ref: "#/components/responses/Job" }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/jobs/{id}/kill:
    post:
      operationId: killJob
      summary: Ask for a job to end. One that has ended, or has begun to publish its output, keeps its outcome.
      parameters: [{ $ref: "#/components/parameters/id" }]
      responses:
        "200": { $ref: "#/components/responses/Job" }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/jobs/{id}/queue:
    put:
      operationId: moveJob
      summary: Take an unfinished job, or any application, to another queue.
      parameters: [{ $ref: "#/components/parameters/id" }]
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/QueueChange" } } }
      responses:
        "204": { description: Moved. }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/jobs/{id}/priority:
    put:
      operationId: setJobPriority
      summary: Change the place of an unfinished job, or any application, in its queue.
      parameters: [{ $ref: "#/components/parameters/id" }]
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/PriorityChange" } } }
      responses:
        "204": { description: Changed. }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/jobs/{id}/counters:
    get:
      operationId: getCounters
      summary: A job's counters.
      parameters: [{ $ref: "#/components/parameters/id" }]
      responses:
        "200":
          description: The counters so far.
          content: { application/json: { schema: { $ref: "#/components/schemas/Counters" } } }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/jobs/{id}/diagnosis:
    get:
      operationId: getDiagnosis
      summary: Why a job is slow, stuck or failed. A healthy job has no findings.
      parameters: [{ $ref: "#/components/parameters/id" }]
      responses:
        "200":
          description: The findings, with the one that ended the job first.
          content: { application/json: { schema: { $ref: "#/components/schemas/Diagnosis" } } }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/jobs/{id}/conf:
    get:
      operationId: getConf
      summary: Every setting and parameter of a step. Until the step is planned, those that the job's code sets are missing.
      parameters:
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/step"
      responses:
        "200":
          description: Values by key.
          content: { application/json: { schema: { $ref: "#/components/schemas/Strings" } } }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/jobs/{id}/spec:
    get:
      operationId: getSpec
      summary: A job's definition, as it was fixed at submission.
      parameters: [{ $ref: "#/components/parameters/id" }]
      responses:
        "200":
          description: The JobSpec of api/mrpb/job.proto.
          content: { application/json: { schema: { type: object } }, application/x-protobuf: {} }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/jobs/{id}/plan:
    get:
      operationId: getPlan
      summary: A step's splits, reducer count and cut points.
      parameters:
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/step"
      responses:
        "200":
          description: The Plan of api/mrpb/job.proto.
          content: { application/json: { schema: { type: object } }, application/x-protobuf: {} }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/jobs/{id}/tasks:
    get:
      operationId: listTasks
      summary: Tasks with their attempts, by step, maps first.
      parameters:
        - $ref: "#/components/parameters/id"
        - { name: type, in: query, schema: { $ref: "#/components/schemas/TaskType" } }
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/page"
      responses:
        "200":
          description: One page.
          content: { application/json: { schema: { $ref: "#/components/schemas/TaskPage" } } }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/jobs/{id}/output:
    get:
      operationId: getOutput
      summary: The size and first lines of a succeeded job's output.
      parameters:
        - $ref: "#/components/parameters/id"
        - { name: lines, in: query, schema: { type: integer, minimum: 0, maximum: 1000, default: 10 } }
      responses:
        "200":
          description: The output as it is now.
          content: { application/json: { schema: { $ref: "#/components/schemas/Output" } } }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/jobs/{id}/logs:
    get:
      operationId: listLogs
      summary: The logs of a job's containers and attempts. Empty ones are left out.
      parameters: [{ $ref: "#/components/parameters/id" }]
      responses:
        "200":
          description: The logs, by container.
          content: { application/json: { schema: { $ref: "#/components/schemas/LogList" } } }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/jobs/{id}/logs/{log}:
    get:
      operationId: getLog
      summary: One log, from its node while that has it and from the cluster store afterwards.
      parameters:
        - $ref: "#/components/parameters/id"
        - { name: log, in: path, required: true, description: An attempt's or a container's ID., schema: { type: string } }
        - { name: offset, in: query, description: Bytes to skip., schema: { type: integer, minimum: 0, default: 0 } }
      responses:
        "200":
          description: The log up to its present end.
          content: { text/plain: { schema: { type: string } } }
        default: { $ref: "#/components/responses/Error" }

  /api/v1/applications:
    post:
      operationId: submitApplication
      summary: Submit an application that is not a MapReduce job.
      parameters:
        - { name: Idempotency-Key, in: header, description: "As for a job, but it attaches to no job.", schema: { type: string, maxLength: 256 } }
        - { name: Weft-Request-Id, in: header, description: As for a job., schema: { type: string, maxLength: 256 } }
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/ApplicationSubmission" } } }
      responses:
        "201": { $ref: "#/components/responses/Application" }
        "200": { $ref: "#/components/responses/Application" }
        default: { $ref: "#/components/responses/Error" }
    get:
      operationId: listApplications
      summary: List applications of every type, jobs included, newest first.
      parameters:
        - { name: type, in: query, schema: { type: string, example: SHELL } }
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/page"
      responses:
        "200":
          description: One page.
          content: { application/json: { schema: { $ref: "#/components/schemas/ApplicationPage" } } }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/applications/{id}:
    get:
      operationId: getApplication
      summary: An application's status, at once or by long poll. A job's ID names its application too.
      parameters:
        - $ref: "#/components/parameters/id"
        - { name: wait, in: query, description: As for a job., schema: { type: string, example: 30s } }
        - { name: revision, in: query, description: As for a job., schema: { type: string } }
      responses:
        "200": { $ref: "#/components/responses/Application" }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/applications/{id}/kill:
    post:
      operationId: killApplication
      summary: Ask for an application to end. One whose outcome is fixed keeps it.
      parameters: [{ $ref: "#/components/parameters/id" }]
      responses:
        "200": { $ref: "#/components/responses/Application" }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/applications/{id}/logs:
    get:
      operationId: listApplicationLogs
      summary: The logs of an application's containers. Empty ones are left out.
      parameters: [{ $ref: "#/components/parameters/id" }]
      responses:
        "200":
          description: The logs, by container.
          content: { application/json: { schema: { $ref: "#/components/schemas/LogList" } } }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/applications/{id}/logs/{log}:
    get:
      operationId: getApplicationLog
      summary: One of an application's logs.
      parameters:
        - $ref: "#/components/parameters/id"
        - { name: log, in: path, required: true, description: An ID from the list of logs., schema: { type: string } }
        - { name: offset, in: query, description: Bytes to skip., schema: { type: integer, minimum: 0, default: 0 } }
      responses:
        "200":
          description: The log up to its present end.
          content: { text/plain: { schema: { type: string } } }
        default: { $ref: "#/components/responses/Error" }

  /api/v1/artifacts/{sha256}:
    put:
      operationId: putArtifact
      summary: Upload a job binary, side file or archive of at most 4 GiB.
      parameters: [{ $ref: "#/components/parameters/sha256" }]
      requestBody:
        content: { application/octet-stream: { schema: { type: string, format: binary } } }
      responses:
        "204": { description: Stored. }
        default: { $ref: "#/components/responses/Error" }
    head:
      operationId: hasArtifact
      summary: Ask whether an upload can be skipped.
      parameters: [{ $ref: "#/components/parameters/sha256" }]
      responses:
        "200": { description: Present. }
        "404": { description: Missing. }
    get:
      operationId: getArtifact
      summary: Download an artifact.
      parameters: [{ $ref: "#/components/parameters/sha256" }]
      responses:
        "200": { $ref: "#/components/responses/Bytes" }
        default: { $ref: "#/components/responses/Error" }

  /api/v1/files:
    get:
      operationId: statFile
      summary: Describe a file or directory.
      parameters: [{ $ref: "#/components/parameters/path" }]
      responses:
        "200":
          description: The file or directory.
          content: { application/json: { schema: { $ref: "#/components/schemas/FileInfo" } } }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: removeFile
      summary: Remove a file or directory. A link is removed, not followed.
      parameters:
        - { $ref: "#/components/parameters/path" }
        - { name: recursive, in: query, schema: { type: boolean }, description: Needed for a directory. }
      responses:
        "204": { description: Removed. }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/files/list:
    get:
      operationId: listFiles
      summary: What is directly in a directory.
      parameters: [{ $ref: "#/components/parameters/path" }]
      responses:
        "200":
          description: The entries, by path.
          content: { application/json: { schema: { $ref: "#/components/schemas/FileList" } } }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/files/content:
    get:
      operationId: getFile
      summary: Download a file. The connection is broken if the file changes meanwhile.
      parameters: [{ $ref: "#/components/parameters/path" }]
      responses:
        "200": { $ref: "#/components/responses/Bytes" }
        default: { $ref: "#/components/responses/Error" }
    put:
      operationId: putFile
      summary: Upload a file, which appears whole or not at all.
      parameters:
        - { $ref: "#/components/parameters/path" }
        - { name: overwrite, in: query, schema: { type: boolean }, description: Replace a file that exists. }
      requestBody:
        content: { application/octet-stream: { schema: { type: string, format: binary } } }
      responses:
        "204": { description: Stored. }
        default: { $ref: "#/components/responses/Error" }

  /api/v1/cluster:
    get:
      operationId: getCluster
      summary: The cluster as its leader sees it.
      responses:
        "200":
          description: The cluster.
          content: { application/json: { schema: { $ref: "#/components/schemas/Cluster" } } }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/nodes:
    get:
      operationId: listNodes
      summary: The NodeManagers.
      responses:
        "200":
          description: The nodes, by ID.
          content: { application/json: { schema: { $ref: "#/components/schemas/NodeList" } } }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/nodes/{id}/drain:
    post:
      operationId: drainNode
      summary: Give a node no more work. It leaves once nothing needs it.
      parameters: [{ $ref: "#/components/parameters/id" }]
      responses:
        "204": { description: Draining. }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/tokens:
    post:
      operationId: createToken
      summary: Issue a token. For admins.
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/TokenRequest" } } }
      responses:
        "201":
          description: The token, which no other answer shows.
          content: { application/json: { schema: { $ref: "#/components/schemas/Token" } } }
        default: { $ref: "#/components/responses/Error" }
    get:
      operationId: listTokens
      summary: Every token that was issued, oldest first. For admins.
      responses:
        "200":
          description: The tokens.
          content: { application/json: { schema: { $ref: "#/components/schemas/TokenList" } } }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/tokens/{id}:
    delete:
      operationId: revokeToken
      summary: Make a token useless. For admins.
      parameters: [{ name: id, in: path, required: true, schema: { type: string } }]
      responses:
        "204": { description: Revoked. }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/queues:
    get:
      operationId: listQueues
      summary: The queues, with what each holds and wants.
      responses:
        "200":
          description: The queues by name, which puts each before its children.
          content: { application/json: { schema: { $ref: "#/components/schemas/QueueList" } } }
        default: { $ref: "#/components/responses/Error" }
    put:
      operationId: replaceQueues
      summary: Replace every queue at once. For admins.
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/QueueTree" } } }
      responses:
        "204": { description: Replaced. }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/queues/{name}:
    put:
      operationId: putQueue
      summary: Add a queue, or replace its definition. For admins.
      parameters: [{ $ref: "#/components/parameters/queue" }]
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/QueueDefinition" } } }
      responses:
        "204": { description: Stored. }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: removeQueue
      summary: Remove a queue that has no children and no unfinished applications. For admins.
      parameters: [{ $ref: "#/components/parameters/queue" }]
      responses:
        "204": { description: Removed. }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/queues/{name}/secrets/{secret}:
    put:
      operationId: putQueueSecret
      summary: Give a secret variable to every job in a queue, or below it. For admins.
      parameters:
        - { name: name, in: path, required: true, schema: { type: string } }
        - { name: secret, in: path, required: true, schema: { type: string } }
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/Secret" } } }
      responses:
        "204": { description: Stored. }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: removeQueueSecret
      summary: Remove one of a queue's secrets. For admins.
      parameters:
        - { name: name, in: path, required: true, schema: { type: string } }
        - { name: secret, in: path, required: true, schema: { type: string } }
      responses:
        "204": { description: Removed. }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/members:
    get:
      operationId: listMembers
      summary: The ResourceManagers in the Raft group.
      responses:
        "200":
          description: The members.
          content: { application/json: { schema: { $ref: "#/components/schemas/MemberList" } } }
        default: { $ref: "#/components/responses/Error" }
    post:
      operationId: addMember
      summary: Make a running ResourceManager a voter.
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/Member" } } }
      responses:
        "204": { description: Added. }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/members/{address}:
    delete:
      operationId: removeMember
      summary: Take a ResourceManager out of the Raft group.
      parameters: [{ name: address, in: path, required: true, schema: { type: string } }]
      responses:
        "204": { description: Removed. }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/backup:
    get:
      operationId: getBackup
      summary: A snapshot of the ResourceManagers' state. The cluster store is not in it.
      responses:
        "200": { $ref: "#/components/responses/Bytes" }
        default: { $ref: "#/components/responses/Error" }

  /api/v1/openapi.yaml:
    get:
      operationId: getOpenAPI
      summary: This document.
      responses:
        "200":
          description: The document.
          content: { application/yaml: { schema: { type: string } } }
        default: { $ref: "#/components/responses/Error" }
  /metrics:
    get:
      operationId: getMetrics
      summary: This member's Prometheus metrics.
      responses:
        "200":
          description: The metrics.
          content: { text/plain: { schema: { type: string } } }
        default: { $ref: "#/components/responses/Error" }
  /healthz:
    get:
      operationId: getHealth
      summary: Whether this member is alive.
      security: []
      responses:
        "200": { $ref: "#/components/responses/OK" }
  /readyz:
    get:
      operationId: getReadiness
      summary: Whether this member leads, or knows who does.
      security: []
      responses:
        "200": { $ref: "#/components/responses/OK" }
        "503": { $ref: "#/components/responses/Error" }

components:
  securitySchemes:
    bearer: { type: http, scheme: bearer }

  parameters:
    path: { name: path, in: query, required: true, schema: { type: string }, description: "A weft:/// path, or one in a shared root." }
    id: { name: id, in: path, required: true, schema: { type: string } }
    queue: { name: name, in: path, required: true, schema: { type: string } }
    sha256: { name: sha256, in: path, required: true, description: The content's SHA-256., schema: { type: string, pattern: "^[0-9a-f]{64}$" } }
    step: { name: step, in: query, description: An index into the job's steps., schema: { type: integer, minimum: 0, default: 0 } }
    limit: { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 1000, default: 100 } }
    page: { name: page, in: query, description: The previous page's `next`., schema: { type: string } }

  responses:
    Job:
      description: The job's status.
      content: { application/json: { schema: { $ref: "#/components/schemas/Job" } } }
    Application:
      description: The application's status.
      content: { application/json: { schema: { $ref: "#/components/schemas/Application" } } }
    Error:
      description: What went wrong.
      content: { application/json: { schema: { $ref: "#/components/schemas/Error" } } }
    Bytes:
      description: The content.
      content: { application/octet-stream: { schema: { type: string, format: binary } } }
    OK:
      description: It is.
      content: { text/plain: { schema: { type: string } } }

  schemas:
    Submission:
      type: object
      additionalProperties: false
      description: Paths are absolute and inside the cluster's shared roots, or start with weft:///.
      required: [output]
      properties:
        job: { type: string, description: A built-in job's name. Give this or `program`. }
        program: { type: string, description: The SHA-256 of an uploaded job binary. }
        inputs: { type: array, items: { type: string }, description: "Files, directories or globs." }
        namedInputs: { type: array, items: { $ref: "#/components/schemas/Input" } }
        output: { type: string, description: A directory that does not exist. }
        overwrite: { type: boolean, description: "Replace an earlier job's output, once every task has succeeded." }
        secrets: { type: object, additionalProperties: { type: string }, description: Variables that are stored only encrypted and never shown. }
        reducers: { type: integer, minimum: 0, description: Sets mapreduce.job.reduces. }
        conf: { $ref: "#/components/schemas/Strings" }
        env: { $ref: "#/components/schemas/Strings" }
        files: { type: array, items: { $ref: "#/components/schemas/File" } }
        archives: { type: array, items: { $ref: "#/components/schemas/File" }, description: "Zip or tar files, each unpacked into a directory." }
        name: { type: string }
        queue: { type: string }
        timeout: { type: string, example: 2h, description: Counted from submission. }
        mapper: { type: string, description: "For the job `streaming`: a command, run by `sh -c`." }
        combiner: { type: string, description: "For the job `streaming`: a command." }
        reducer: { type: string, description: "For the job `streaming`: a command, `aggregate` or `NONE`." }
        resume: { type: string, description: A failed pipeline whose finished steps are not run again. }
    Input:
      type: object
      additionalProperties: false
      required: [path]
      properties:
        name: { type: string, description: Picks the mapper in a job that has several. }
        path: { type: string }
    File:
      type: object
      additionalProperties: false
      required: [name, sha256]
      properties:
        name: { type: string, description: Its name in each task's working directory. }
        sha256: { type: string, description: An uploaded artifact. }
        executable: { type: boolean }
    Strings:
      type: object
      additionalProperties: { type: string }

    State:
      type: string
      description: A job reaches one of the last three only once its output is published or removed.
      enum: [PENDING, RUNNING, SUCCEEDED, FAILED, KILLED]
    Job:
      type: object
      required: [id, name, user, queue, state, diagnostics, mapProgress, reduceProgress, maps, reduces, step, counters, output, uber, submitted]
      properties:
        id: { type: string, example: job_1700000000000_0001 }
        name: { type: string }
        user: { type: string }
        queue: { type: string }
        priority: { type: integer, description: Higher goes first in its queue. Left out when 0. }
        state: { $ref: "#/components/schemas/State" }
        waiting: { type: string, description: What a job that is not getting on waits for. }
        diagnostics: { type: string, description: Why the job failed or was killed. }
        failure: { $ref: "#/components/schemas/Failure" }
        notes: { type: array, items: { type: string }, description: "What was done for the job, such as a retry with more memory." }
        mapProgress: { type: number, minimum: 0, maximum: 1, description: Progress and task counts are the current step's. }
        reduceProgress: { type: number, minimum: 0, maximum: 1 }
        maps: { $ref: "#/components/schemas/TaskCounts" }
        reduces: { $ref: "#/components/schemas/TaskCounts" }
        step: { type: integer, description: The current step's index in `steps`. }
        steps: { type: array, items: { $ref: "#/components/schemas/Step" } }
        counters: { $ref: "#/components/schemas/Counters" }
        output: { type: string }
        uber: { type: boolean, description: Tasks run in the AppMaster's container. }
        jobFile: { type: string, description: Where the cluster store keeps the job's definition. }
        trackingUrl: { type: string, description: The job's page. }
        appMasters: { type: array, items: { $ref: "#/components/schemas/AppMaster" } }
        submitted: { type: string, format: date-time }
        started: { type: string, format: date-time }
        finished: { type: string, format: date-time }
        revision: { type: string, description: Changes whenever the status does. }
        attached: { type: boolean, description: "In the answer to a submission: its key named an earlier job." }
        warnings: { type: array, items: { type: string }, description: "In the answer to a submission: keys that look misspelled." }
    Diagnosis:
      type: object
      required: [findings]
      properties:
        findings: { type: array, items: { $ref: "#/components/schemas/Finding" } }
    Finding:
      type: object
      required: [kind, title, evidence, advice]
      properties:
        kind: { type: string, enum: [waiting, error, bad-node, memory, skew, straggler, spills] }
        fatal: { type: boolean, description: This is what ended the job. }
        title: { type: string }
        evidence: { type: array, items: { type: string }, description: What was measured. }
        detail: { type: string, description: A stack or the end of a log. Only for those who may read the job's logs. }
        keys:
          type: array
          description: A reducer's heaviest keys. Only for those who may read the job's output.
          items:
            type: object
            required: [key, records, share]
            properties:
              key: { type: string }
              records: { type: integer, format: int64 }
              share: { type: number, description: "Of the reducer's records, from 0 to 1." }
        advice: { type: string, description: The setting or change that would help. }
        attempt: { type: string, description: The attempt to look at. }
    ApplicationSubmission:
      type: object
      additionalProperties: false
      required: [command, resources]
      properties:
        command: { type: array, items: { type: string }, description: "The AppMaster. A first word of `weft` means the node's own binary." }
        plain: { type: boolean, description: "The command need not speak to the cluster: its exit status is the outcome." }
        env: { $ref: "#/components/schemas/Strings" }
        secrets: { type: object, additionalProperties: { type: string }, description: "Variables for all its containers, stored only encrypted and never shown." }
        files: { type: array, items: { $ref: "#/components/schemas/File" } }
        archives: { type: array, items: { $ref: "#/components/schemas/File" } }
        resources: { $ref: "#/components/schemas/Resources" }
        largestContainer: { $ref: "#/components/schemas/Resources" }
        labels: { type: string, example: ssd && !spot }
        name: { type: string }
        type: { type: string, default: YARN, description: Anything but MAPREDUCE. }
        tags: { type: array, items: { type: string }, maxItems: 30 }
        queue: { type: string }
        priority: { type: integer, format: int32 }
        maxAttempts: { type: integer, maximum: 20, description: "How often the AppMaster may fail: by default 2, or 1 if it is plain." }
        timeout: { type: string, example: 2h, description: Counted from submission. }
    Application:
      type: object
      required: [id, name, type, user, queue, priority, state, diagnostics, progress, containers, used, submitted, revision]
      properties:
        id: { type: string, example: application_1700000000000_0001 }
        name: { type: string }
        type: { type: string }
        tags: { type: array, items: { type: string } }
        user: { type: string }
        queue: { type: string }
        priority: { type: integer }
        state: { $ref: "#/components/schemas/State" }
        waiting: { type: string, description: "What it waits for, if anything." }
        diagnostics: { type: string, description: Why it failed or was killed. }
        progress: { type: number, minimum: 0, maximum: 1 }
        containers: { type: integer, description: "How many it holds now, with the AppMaster's." }
        used: { $ref: "#/components/schemas/Resources" }
        appMasters: { type: array, items: { $ref: "#/components/schemas/AppMaster" } }
        submitted: { type: string, format: date-time }
        finished: { type: string, format: date-time }
        revision: { type: string, description: "Changes whenever the state, progress or reason for waiting does." }
        attached: { type: boolean, description: "In the answer to a submission: its key named an earlier application." }
    ApplicationPage:
      type: object
      required: [applications]
      properties:
        applications: { type: array, items: { $ref: "#/components/schemas/Application" } }
        next: { type: string, description: Absent on the last page. }
    JobPage:
      type: object
      required: [jobs]
      properties:
        jobs: { type: array, items: { $ref: "#/components/schemas/Job" } }
        next: { type: string, description: Absent on the last page. }
    TaskCounts:
      type: object
      required: [total, running, succeeded]
      properties:
        total: { type: integer }
        running: { type: integer }
        succeeded: { type: integer }
    Step:
      type: object
      required: [name, state]
      properties:
        name: { type: string }
        state: { $ref: "#/components/schemas/State" }
    AppMaster:
      type: object
      required: [attempt, container, node]
      properties:
        attempt: { type: integer }
        container: { type: string }
        node: { type: string }
        started: { type: string, format: date-time }
        finished: { type: string, format: date-time }
        diagnostics: { type: string }
    Failure:
      type: object
      required: [message]
      properties:
        attempt: { type: string }
        message: { type: string }
        detail: { type: string, description: "A panic's stack, or the end of a crashed process's log." }
        path: { type: string, description: The input that a map was reading. }
        offset: { type: integer }
    Counters:
      type: object
      description: Values by group, then by name.
      additionalProperties: { type: object, additionalProperties: { type: integer } }
    Output:
      type: object
      required: [path, files, bytes, lines]
      properties:
        path: { type: string }
        files: { type: integer }
        bytes: { type: integer }
        lines: { type: array, items: { type: string }, description: Empty unless the output is text. Long lines are cut short. }

    FileInfo:
      type: object
      required: [path, size]
      properties:
        path: { type: string }
        size: { type: integer }
        modified: { type: string, format: date-time, description: Missing for a directory on S3. }
        isDir: { type: boolean }
        isLink: { type: boolean, description: A symbolic link in a listing. The rest describes its target. }
    FileList:
      type: object
      required: [files]
      properties:
        files: { type: array, items: { $ref: "#/components/schemas/FileInfo" } }

    TaskType: { type: string, enum: [map, reduce] }
    Task:
      type: object
      required: [id, step, type, index, state, progress, attempts]
      properties:
        id: { type: string }
        step: { type: integer }
        type: { $ref: "#/components/schemas/TaskType" }
        index: { type: integer, description: That of the task's split or partition. }
        state: { $ref: "#/components/schemas/State" }
        progress: { type: number }
        attempts: { type: array, items: { $ref: "#/components/schemas/Attempt" } }
    TaskPage:
      type: object
      required: [tasks]
      properties:
        tasks: { type: array, items: { $ref: "#/components/schemas/Task" } }
        next: { type: string, description: Absent on the last page. }
    Attempt:
      type: object
      required: [id, state, progress, node, container, memoryMB]
      properties:
        id: { type: string }
        state: { $ref: "#/components/schemas/State" }
        progress: { type: number }
        speculative: { type: boolean }
        status: { type: string, description: The text that the job's code last set. }
        node: { type: string }
        container: { type: string }
        memoryMB: { type: integer }
        started: { type: string, format: date-time }
        finished: { type: string, format: date-time }
        failure: { $ref: "#/components/schemas/Failure" }
        counters: { $ref: "#/components/schemas/Counters" }
    Log:
      type: object
      required: [id, container, bytes]
      properties:
        id: { type: string, description: The attempt's or the container's. }
        container: { type: string }
        bytes: { type: integer }
        live: { type: boolean, description: "It is on its node, and may still grow." }
    LogList:
      type: object
      required: [logs]
      properties:
        logs: { type: array, items: { $ref: "#/components/schemas/Log" } }

    Resources:
      type: object
      required: [memoryMB, vcores]
      properties:
        memoryMB: { type: integer }
        vcores: { type: number }
        named: { type: object, additionalProperties: { type: integer }, description: "Countable resources, such as gpu." }
    Cluster:
      type: object
      required: [leader, nodes, capacity, used, platform, builtins, sharedRoots]
      properties:
        leader: { type: string }
        nodes: { type: integer, description: Lost nodes are left out. }
        capacity: { $ref: "#/components/schemas/Resources" }
        used: { $ref: "#/components/schemas/Resources" }
        platform: { type: string, example: linux/amd64, description: What job binaries must be built for. }
        builtins: { type: array, items: { type: string } }
        sharedRoots: { type: array, items: { type: string } }
    Node:
      type: object
      required: [id, url, state, capacity, used, containers]
      properties:
        id: { type: string }
        url: { type: string }
        state: { type: string, enum: [RUNNING, UNHEALTHY, DRAINING, DISCONNECTED, LOST] }
        problem: { type: string, description: Why an unhealthy node gets no work. }
        capacity: { $ref: "#/components/schemas/Resources" }
        used: { $ref: "#/components/schemas/Resources" }
        containers: { type: integer }
        rack: { type: string }
        labels: { type: array, items: { type: string } }
    QueueDefinition:
      type: object
      description: Percentages are of the whole cluster, and hold for each resource.
      required: [name]
      properties:
        name: { type: string, example: etl.daily }
        guaranteePercent: { type: number, description: What it can always get back from borrowers. }
        maximumPercent: { type: number, description: The most that it may hold. 0 sets no limit. }
        userLimitPercent: { type: number, description: The most that one user may hold in it. 0 sets no limit. }
        policy: { type: string, enum: [fair, fifo] }
        grace: { type: string, example: 30s, description: How long it waits for its guarantee before it preempts. }
        admins: { type: array, items: { type: string } }
        submitters: { type: array, items: { type: string } }
        viewers: { type: array, items: { type: string } }
    QueueTree:
      type: object
      required: [queues]
      properties:
        queues: { type: array, items: { $ref: "#/components/schemas/QueueDefinition" } }
    Queue:
      allOf:
        - $ref: "#/components/schemas/QueueDefinition"
        - type: object
          description: Amounts and counts include the queues below.
          required: [leaf, guarantee, maximum, used, demand, running, pending, containers]
          properties:
            leaf: { type: boolean, description: "It has no children, and so takes applications." }
            guarantee: { $ref: "#/components/schemas/Resources" }
            maximum: { $ref: "#/components/schemas/Resources" }
            used: { $ref: "#/components/schemas/Resources" }
            demand: { $ref: "#/components/schemas/Resources" }
            running: { type: integer, description: Applications that have an AppMaster. }
            pending: { type: integer, description: Applications that wait for one. }
            containers: { type: integer }
    QueueList:
      type: object
      required: [queues]
      properties:
        queues: { type: array, items: { $ref: "#/components/schemas/Queue" } }
    QueueChange:
      type: object
      required: [queue]
      properties:
        queue: { type: string }
    PriorityChange:
      type: object
      required: [priority]
      properties:
        priority: { type: integer, format: int32, description: Higher goes first. }
    NodeList:
      type: object
      required: [nodes]
      properties:
        nodes: { type: array, items: { $ref: "#/components/schemas/Node" } }
    Member:
      type: object
      required: [address, leader, voter, reachable]
      properties:
        address: { type: string, description: The HOST:PORT of its RPC port. }
        leader: { type: boolean, readOnly: true }
        voter: { type: boolean, readOnly: true, description: False while a new member catches up. }
        reachable: { type: boolean, readOnly: true }
    TokenRequest:
      type: object
      additionalProperties: false
      required: [user]
      properties:
        user: { type: string }
        role: { type: string, enum: [user, admin, metrics], default: user }
    Token:
      type: object
      required: [id, user, role, created]
      properties:
        id: { type: string }
        user: { type: string }
        role: { type: string, enum: [user, admin, metrics] }
        created: { type: string, format: date-time }
        revoked: { type: string, format: date-time }
        token: { type: string, description: Only in the answer that creates it. }
    TokenList:
      type: object
      required: [tokens]
      properties:
        tokens: { type: array, items: { $ref: "#/components/schemas/Token" } }
    Secret:
      type: object
      additionalProperties: false
      required: [value]
      properties:
        value: { type: string }
    MemberList:
      type: object
      required: [members]
      properties:
        members: { type: array, items: { $ref: "#/components/schemas/Member" } }

    Error:
      type: object
      required: [code, message]
      properties:
        code:
          type: string
          enum: [invalid, unknown_job, unknown_artifact, missing_input, forbidden_path, never_fits, output_exists, output_claimed, file_exists,
            conflict, unauthorized, forbidden, limit_reached, not_found, method_not_allowed, too_large, unavailable, internal]
        message: { type: string }
