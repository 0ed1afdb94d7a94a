"""tour.py RM_URL HISTORY_URL TOKEN DIR: makes the same assertions of Hadoop and of Weft.

History must hold one job, of one map that read one record and one reducer.
It prints every answer that it got, as a JSON array.
"""

import json
import sys
import time
from pathlib import Path

import requests
from yarn_api_client import HistoryServer, ResourceManager
from yarn_api_client.errors import APIError

rm_url, history_url, token, directory = sys.argv[1:]
auth = ("", token) if token else None
rm, history = ResourceManager([rm_url], auth=auth), HistoryServer(history_url, auth=auth)
answers = []


def got(response, wrapper=None):
    answers.append(response.data)
    return response.data[wrapper] if wrapper else response.data


def until(condition):
    while not condition():
        time.sleep(0.05)


def refused(status, call, *args, **options):
    try:
        call(*args, **options)
    except APIError as error:
        assert f"status: {status}." in str(error), error
        details = str(error).partition("Details: ")[2]
        if details.startswith("{"):
            answers.append(json.loads(details))
    else:
        raise AssertionError(f"{call.__name__}{args} was not refused")


def found(**filters):
    return [app["id"] for app in got(rm.cluster_applications(**filters), "apps").get("app", [])]


def tour_cluster():
    info = got(rm.cluster_information(), "clusterInfo")
    assert (info["state"], info["haState"]) == ("STARTED", "ACTIVE"), info
    until(lambda: rm.cluster_metrics().data["clusterMetrics"]["activeNodes"] == 1)
    [node] = got(rm.cluster_nodes(states=["RUNNING"]), "nodes")["node"]
    assert got(rm.cluster_node(node["id"]), "node")["rack"] == "/default-rack"
    assert got(rm.cluster_nodes(states=["NEW"]), "nodes") == {}
    refused(404, rm.cluster_node, "nowhere:1")

    [partition] = rm.cluster_scheduler_queue("daily")["capacities"]["queueCapacitiesByPartition"]
    shares = [round(partition[name]) for name in ["capacity", "absoluteCapacity", "maxCapacity", "absoluteMaxCapacity"]]
    assert shares == [25, 10, 50, 40], partition
    assert rm.cluster_scheduler_queue_availability(rm.cluster_queue_partition(rm.cluster_scheduler_queue("etl"), ""), 1)

    query = {"qry": "Hadoop:service=ResourceManager,name=ClusterMetrics"}

    def beans():
        return requests.get(rm_url + "/jmx", query, auth=auth).json()

    until(lambda: beans()["beans"][0]["NumActiveNMs"] == 1)  # Hadoop caches these for seconds
    answers.append(beans())


def submit():
    note, result = Path(directory, "note"), Path(directory, "result")
    note.write_text("a local resource\n")
    resource = {
        "resource": note.as_uri(),
        "type": "FILE",
        "visibility": "APPLICATION",
        "size": note.stat().st_size,
        "timestamp": note.stat().st_mtime_ns // 1_000_000,
    }
    environment = {"A_PATH": "{{Z_HOME}}/lib<CPS>$Z_HOME/conf", "Z_HOME": "/opt/two words"}
    command = (
        r"""(echo '{{A_PATH}}' \"two  spaces\" '\$literal'; cat renamed; test -d <LOG_DIR> && echo $CONTAINER_ID | cut -c-9)"""
        f" >{result}.part; mv {result}.part {result}; exec sleep 600"
    )
    app_id = got(rm.cluster_new_application())["application-id"]
    submission = {
        "application-id": app_id,
        "application-name": "tour",
        "application-type": "TOUR",
        "application-tags": {"tag": ["Nightly", "b"]},
        "queue": "default",
        "priority": "2",
        "max-app-attempts": 1,
        "unmanaged-AM": False,
        "keep-containers-across-application-attempts": False,
        "resource": {"memory": 1024, "vCores": 1},
        "am-container-spec": {
            "commands": {"command": command},
            "environment": {"entry": [{"key": key, "value": value} for key, value in environment.items()]},
            "local-resources": {"entry": {"key": "renamed", "value": resource}},
        },
    }
    for _ in range(2):
        assert rm.cluster_submit_application(submission).data == {}

    def ran():
        app = rm.cluster_application(app_id).data["app"]
        assert app["finalStatus"] == "UNDEFINED", app
        return result.exists()

    until(ran)
    wanted = "/opt/two words/lib:/opt/two words/conf two  spaces $literal\na local resource\ncontainer\n"
    assert result.read_text() == wanted, result.read_text()
    return app_id


def tour_application():
    app_id = submit()
    app = got(rm.cluster_application(app_id), "app")
    assert (app["name"], app["queue"], app["priority"]) == ("tour", "root.default", 2), app
    assert (app["allocatedMB"], app["allocatedVCores"], app["runningContainers"]) == (1024, 1, 1), app
    assert sorted(app["applicationTags"].split(",")) == ["b", "nightly"], app
    [attempt] = got(rm.cluster_application_attempts(app_id), "appAttempts")["appAttempt"]
    assert (attempt["id"], attempt["appAttemptId"]) == (1, app_id.replace("application", "appattempt") + "_000001")
    metrics = got(rm.cluster_metrics(), "clusterMetrics")
    assert (metrics["allocatedMB"], metrics["containersAllocated"], metrics["containersPending"]) == (1024, 1, 0), metrics
    assert metrics["availableMB"] == metrics["totalMB"] - 1024, metrics

    assert got(rm.cluster_change_application_priority(app_id, 7)) == {"priority": 7}
    assert got(rm.cluster_get_application_priority(app_id)) == {"priority": 7}
    rm.cluster_change_application_queue(app_id, "root.etl.hourly")
    assert got(rm.cluster_get_application_queue(app_id)) == {"queue": "root.etl.hourly"}
    got(rm.cluster_scheduler())
    assert [rm.cluster_scheduler_queue(name)["numApplications"] for name in ["default", "etl", "hourly"]] == [0, 1, 1]
    assert rm.cluster_scheduler_queue("etl")["resourcesUsed"]["memory"] == 1024
    assert found(queue="root.etl.hourly", states=["ACCEPTED", "RUNNING"]) == [app_id]

    until(lambda: rm.cluster_application(app_id).data["app"]["vcoreSeconds"] > 0)
    refused(400, rm.request, f"/ws/v1/cluster/apps/{app_id}/state", "PUT", json={"state": "RUNNING"})
    until(lambda: got(rm.cluster_application_kill(app_id)) == {"state": "KILLED"})
    assert got(rm.cluster_application_state(app_id)) == {"state": "KILLED"}
    app = got(rm.cluster_application(app_id), "app")
    assert (app["finalStatus"], app["trackingUI"], app["progress"]) == ("KILLED", "History", 100), app
    assert 1024 <= app["memorySeconds"] <= 1024 * (app["elapsedTime"] / 1000 + 3), app
    assert app["elapsedTime"] == app["finishedTime"] - app["startedTime"], app
    assert got(rm.cluster_change_application_priority(app_id, 1)) == {"priority": 7}
    refused(400, rm.cluster_change_application_queue, app_id, "default")

    for filters in [
        {"final_status": "KILLED", "user": app["user"]},
        {"application_tags": ["NIGHTLY", "other"]},
        {"application_types": ["tour"], "name": "tour", "limit": 1},
        {"started_time_begin": app["startedTime"], "finished_time_end": app["finishedTime"]},
    ]:
        assert found(**filters) == [app_id], filters
    for filters in [{"user": "nobody"}, {"states": ["FAILED"]}, {"started_time_begin": app["startedTime"] + 1}]:
        assert found(**filters) == [], filters
    counts = got(rm.cluster_application_statistics(["KILLED"], ["TOUR"]), "appStatInfo")
    assert counts == {"statItem": [{"state": "KILLED", "type": "tour", "count": 1}]}, counts
    assert rm.cluster_metrics().data["clusterMetrics"]["appsKilled"] == 1
    refused(400, rm.cluster_applications, limit=0)
    refused(400, rm.cluster_applications, queue="nowhere")
    refused(400, rm.cluster_application, "nonsense")
    refused(404, rm.cluster_application, "application_1_0001")


def tour_history():
    got(history.application_information())
    [listed] = got(history.jobs(state="SUCCEEDED"), "jobs")["job"]
    assert got(history.jobs(user="nobody"), "jobs") == {}
    job_id = listed["id"]
    job = got(history.job(job_id), "job")
    assert (job["mapsCompleted"], job["successfulReduceAttempts"], job["failedMapAttempts"]) == (1, 1, 0), job
    assert len(got(history.job_attempts(job_id), "jobAttempts")["jobAttempt"]) == 1
    assert "mapreduce.job.reduces" in [entry["name"] for entry in got(history.job_conf(job_id), "conf")["property"]]

    def records_read(groups, field):
        [value] = [each[field] for group in groups for each in group["counter"] if each["name"] == "MAP_INPUT_RECORDS"]
        return value

    groups = got(history.job_counters(job_id), "jobCounters")["counterGroup"]
    assert records_read(groups, "totalCounterValue") == records_read(groups, "mapCounterValue") == 1
    assert len(got(history.job_tasks(job_id), "tasks")["task"]) == 2
    [task] = got(history.job_tasks(job_id, "m"), "tasks")["task"]
    assert got(history.job_task(job_id, task["id"]), "task") == task
    assert records_read(got(history.task_counters(job_id, task["id"]), "jobTaskCounters")["taskCounterGroup"], "value") == 1
    [attempt] = got(history.task_attempts(job_id, task["id"]), "taskAttempts")["taskAttempt"]
    assert (attempt["id"], attempt["type"], attempt["progress"]) == (task["successfulAttempt"], "MAP", 100), attempt
    assert got(history.task_attempt(job_id, task["id"], attempt["id"]), "taskAttempt") == attempt
    counters = got(history.task_attempt_counters(job_id, task["id"], attempt["id"]), "jobTaskAttemptCounters")
    assert records_read(counters["taskAttemptCounterGroup"], "value") == 1
    refused(404, history.job_task, job_id, task["id"][:-1] + "9")


tour_cluster()
tour_application()
tour_history()
json.dump(answers, sys.stdout)
