"""live.py URL TOKEN JOB_ID: watches a job through its AppMaster's API, and kills its one map's first attempt."""

import sys
import time

from yarn_api_client import ApplicationMaster

url, token, job_id = sys.argv[1:]
app_id = job_id.replace("job", "application")
master = ApplicationMaster(url, auth=("", token))


def job():
    return master.job(app_id, job_id).data["job"]


def until(condition):
    while not condition():
        time.sleep(0.05)


until(lambda: job()["mapsRunning"] == job()["runningMapAttempts"] == 1)
assert master.application_information(app_id).data["info"]["appId"] == app_id
[listed] = master.jobs(app_id).data["jobs"]["job"]
assert (listed["state"], listed["mapsPending"], listed["reducesPending"], listed["uberized"]) == ("RUNNING", 0, 1, False), listed
assert master.job_attempts(app_id, job_id).data["jobAttempts"]["jobAttempt"][0]["id"] == 1
assert master.job_counters(app_id, job_id).data["jobCounters"]["id"] == job_id
assert master.job_conf(app_id, job_id).data["conf"]["property"]
mapper, reducer = master.job_tasks(app_id, job_id).data["tasks"]["task"]
assert (mapper["state"], mapper["finishTime"], reducer["state"]) == ("RUNNING", 0, "SCHEDULED"), (mapper, reducer)

[attempt] = master.task_attempts(app_id, job_id, mapper["id"]).data["taskAttempts"]["taskAttempt"]
ids = app_id, job_id, mapper["id"], attempt["id"]
assert master.task_attempt_state(*ids).data == {"state": "RUNNING"}
until(lambda: master.task_attempt_state_kill(*ids).data == {"state": "KILLED"})
until(lambda: job()["runningMapAttempts"] == 1)
assert (job()["killedMapAttempts"], job()["failedMapAttempts"]) == (1, 0), job()
assert "stopped by admin" in master.task_attempt(*ids).data["taskAttempt"]["diagnostics"], master.task_attempt(*ids).data
