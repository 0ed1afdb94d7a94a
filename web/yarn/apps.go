package yarn

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/internal/apps"
	"github.com/weftmr/weft/rm"
)

var (
	appStates     = []string{"NEW", "NEW_SAVING", "SUBMITTED", "ACCEPTED", "RUNNING", "FINISHED", "FAILED", "KILLED"}
	finalStatuses = []string{"UNDEFINED", "SUCCEEDED", "FAILED", "KILLED", "ENDED"}
)

func appState(app *platformpb.Application) string {
	state := apps.State(app)
	return cmp.Or(map[api.State]string{api.Pending: "ACCEPTED", api.Succeeded: "FINISHED"}[state], string(state))
}

func finalStatus(app *platformpb.Application) string {
	if state := apps.State(app); state.Finished() {
		return string(state)
	}
	return "UNDEFINED"
}

func (a *API) onApp(serve func(*Request, rm.Application) (any, error)) func(*Request) (any, error) {
	return func(r *Request) (any, error) {
		if _, err := api.ParseAppID(r.Vars["id"]); err != nil {
			return nil, api.CodeInvalid.Errorf("%.200v", err)
		}
		app, err := a.Apps.Find(r.Context(), r.Vars["id"])
		if err != nil {
			return nil, err
		}
		return serve(r, app)
	}
}

func (a *API) listApps(r *Request) (any, error) {
	filter, filterErr := r.filter()
	states, statesErr := r.choices(appStates, "states", "state")
	statuses, statusesErr := r.choices(finalStatuses, "finalStatus")
	if err := cmp.Or(filterErr, statesErr, statusesErr); err != nil {
		return nil, err
	}
	if filter.queue != "" && filter.queue != "root" && a.RM.QueueTree().Get(filter.queue) == nil {
		return nil, api.CodeInvalid.Errorf("there is no queue %.100q", filter.queue)
	}
	name, types, tags := r.URL.Query().Get("name"), r.words(strings.ToLower, "applicationTypes"), r.words(strings.ToLower, "applicationTags")
	wantedTag := func(tag string) bool { return slices.Contains(tags, strings.ToLower(tag)) }
	found, _, err := a.RM.Applications(r.Context(), rm.Page{Limit: filter.limit, Match: func(app *platformpb.Application) bool {
		return filter.admits(app.Spec.User, app.Spec.Queue, app.SubmittedUnixMs, app.FinishedUnixMs) &&
			among(states, appState(app)) && among(statuses, finalStatus(app)) && among(types, strings.ToLower(app.Spec.Type)) &&
			(name == "" || name == app.Spec.Name) && (len(tags) == 0 || slices.ContainsFunc(app.Spec.Tags, wantedTag))
	}})
	nodes, nodesErr := a.nodesByID(r.Context())
	return object{"apps": listOf("app", found, func(app rm.Application) object { return describeApp(r, app, nodes) })}, cmp.Or(err, nodesErr)
}

func (a *API) getApp(r *Request, app rm.Application) (any, error) {
	nodes, err := a.nodesByID(r.Context())
	return object{"app": describeApp(r, app, nodes)}, err
}

func describeApp(r *Request, app rm.Application, nodes map[string]rm.Node) object {
	status, spent := apps.Describe(app), cmp.Or(app.Spent, app.SpentSoFar)
	id, _ := api.ParseAppID(app.Id) // the ResourceManager made it
	described := object{
		"id": app.Id, "clusterId": id.Cluster, "name": status.Name, "user": status.User,
		"applicationType": status.Type, "applicationTags": strings.Join(status.Tags, ","),
		"queue": queuePath(status.Queue), "priority": status.Priority,
		"state": appState(app.Application), "finalStatus": finalStatus(app.Application),
		"progress": 100 * status.Progress, "diagnostics": cmp.Or(status.Diagnostics, status.Waiting),
		"startedTime": app.SubmittedUnixMs, "launchTime": 0, "finishedTime": app.FinishedUnixMs,
		"elapsedTime": elapsed(status.Submitted, status.Finished),
		"trackingUI":  "UNASSIGNED", "trackingUrl": r.Origin + "/jobs/" + app.Id,
		"allocatedMB": status.Used.MemoryMB, "allocatedVCores": cores(apps.Held(app)), "runningContainers": status.Containers,
		"memorySeconds": spent.GetMemoryMb(), "vcoreSeconds": spent.GetMillicores() / 1000,
		"unmanagedApplication": false, "appNodeLabelExpression": app.Spec.Labels,
	}
	if masters := started(status.AppMasters); len(masters) > 0 {
		last := masters[len(masters)-1]
		maps.Copy(described, object{
			"trackingUI": "ApplicationMaster", "launchTime": millis(masters[0].Started),
			"amContainerLogs": logsLink(r, app.Id, last), "amHostHttpAddress": address(nodes[last.Node]), "masterNodeId": last.Node,
		})
	}
	if status.State.Finished() {
		maps.Copy(described, object{"trackingUI": "History", "progress": 100, "allocatedMB": -1, "allocatedVCores": -1, "runningContainers": -1})
	}
	return described
}

// started leaves out the attempt that stands for a restore from backup.
func started(masters []api.AppMaster) []api.AppMaster {
	return slices.DeleteFunc(masters, func(master api.AppMaster) bool { return master.Container == "" })
}

func logsLink(r *Request, id string, master api.AppMaster) string {
	return r.Origin + "/api/v1/applications/" + id + "/logs/" + master.Container
}

func describeMaster(r *Request, id string, master api.AppMaster, nodes map[string]rm.Node) object {
	return object{
		"id": master.Attempt, "startTime": millis(master.Started), "containerId": master.Container,
		"nodeId": master.Node, "nodeHttpAddress": address(nodes[master.Node]), "logsLink": logsLink(r, id, master),
	}
}

func (a *API) appAttempts(r *Request, app rm.Application) (any, error) {
	nodes, err := a.nodesByID(r.Context())
	return object{"appAttempts": listOf("appAttempt", started(apps.Describe(app).AppMasters), func(master api.AppMaster) object {
		described := describeMaster(r, app.Id, master, nodes)
		described["finishedTime"] = millis(master.Finished)
		described["appAttemptId"] = fmt.Sprintf("appattempt_%s_%06d", strings.TrimPrefix(app.Id, "application_"), master.Attempt)
		return described
	})}, err
}

func (a *API) statistics(r *Request) (any, error) {
	states, err := r.choices(appStates, "states")
	if err != nil {
		return nil, err
	}
	types := r.words(strings.ToLower, "applicationTypes")
	if len(types) > 1 {
		return nil, api.CodeInvalid.Errorf("applicationTypes takes one type, not %d", len(types))
	}
	counts := map[string]int{}
	err = a.eachApp(r.Context(), func(app *platformpb.Application) {
		if among(types, strings.ToLower(app.Spec.Type)) {
			counts[appState(app)]++
		}
	})
	shown := slices.DeleteFunc(slices.Clone(appStates), func(state string) bool { return !among(states, state) })
	return object{"appStatInfo": listOf("statItem", shown, func(state string) object {
		return object{"state": state, "type": cmp.Or(cmp.Or(types...), "*"), "count": counts[state]}
	})}, err
}

func getState(_ *Request, app rm.Application) (any, error) {
	return object{"state": appState(app.Application)}, nil
}

func getQueue(_ *Request, app rm.Application) (any, error) {
	return object{"queue": queuePath(app.Spec.Queue)}, nil
}

func getPriority(_ *Request, app rm.Application) (any, error) {
	return object{"priority": app.Spec.Priority}, nil
}

// wantsKill refuses any other change of state.
func (r *Request) wantsKill() error {
	var change struct{ State string }
	err := r.decode(&change)
	if err == nil && change.State != string(api.Killed) {
		err = api.CodeInvalid.Errorf("state is %.100q, but only KILLED can be asked for", change.State)
	}
	return err
}

func (a *API) kill(r *Request, app rm.Application) (any, error) {
	if err := r.wantsKill(); err != nil {
		return nil, err
	}
	app, err := a.Apps.Kill(r.Context(), app)
	if err != nil {
		return nil, err
	}
	if apps.State(app.Application).Finished() {
		return getState(r, app)
	}
	return Accepted{r.Origin + r.URL.Path, object{"state": appState(app.Application)}}, nil
}

func (a *API) move(r *Request, app rm.Application) (any, error) {
	var change api.QueueChange
	if err := r.decode(&change); err != nil {
		return nil, err
	}
	if change.Queue == "" {
		return nil, api.CodeInvalid.Errorf(`the request needs a "queue"`)
	}
	app, err := a.RM.Move(r.Context(), app.Id, change.Queue)
	if errors.Is(err, rm.ErrTooLate) {
		err = api.CodeInvalid.Errorf("%v", err)
	}
	if err != nil {
		return nil, err
	}
	return getQueue(r, app)
}

// setPriority answers with the old priority once it is too late, as YARN does.
func (a *API) setPriority(r *Request, app rm.Application) (any, error) {
	var change struct{ Priority *integer }
	if err := r.decode(&change); err != nil {
		return nil, err
	}
	if change.Priority == nil {
		return nil, api.CodeInvalid.Errorf(`the request needs a "priority"`)
	}
	app, err := a.RM.SetPriority(r.Context(), app.Id, int32(*change.Priority))
	if err != nil && !errors.Is(err, rm.ErrTooLate) {
		return nil, err
	}
	return getPriority(r, app)
}
