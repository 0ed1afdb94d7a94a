package cli

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/client"
	"github.com/weftmr/weft/internal/console"
	"github.com/weftmr/weft/internal/onebox"
)

func (c *cli) jobCommand() *cobra.Command {
	about := func(name, short string, act action) *cobra.Command {
		return &cobra.Command{Use: name + " JOB_ID", Short: short, Args: arguments(1, 1), RunE: c.onJob(act)}
	}
	cmd := group("job", "List, watch, inspect and kill jobs",
		c.jobListCommand(),
		about("status", "Show a job's state and progress, and why it is slow, stuck or failed", c.jobStatus),
		about("wait", "Wait for a job, and exit as `weft run` would", c.jobWait),
		about("kill", "Kill a job, and wait until it has ended", c.jobKill),
		c.jobLogsCommand(),
		about("counters", "Show a job's counters", c.jobCounters),
		c.jobTasksCommand(),
		c.jobReplayCommand(),
		c.jobConfCommand())
	cmd.Long = cmd.Short + ".\n\nWithout a cluster, these commands cover this machine's embedded runs."
	cmd.Example = `  weft job list
  weft job status job_1700000000000_0001
  weft job counters job_1700000000000_0001 --json`
	c.addClusterFlag(cmd)
	c.addJSONFlag(cmd)
	return cmd
}

func (c *cli) jobListCommand() *cobra.Command {
	var limit uint
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List jobs, newest first",
		Args:  arguments(0, 0),
		RunE: func(cmd *cobra.Command, args []string) error {
			if c.urls() != "" {
				return c.onCluster(func(ctx context.Context, cluster *client.Client, _ []string) error {
					return printNewest(c, "jobs", cluster.Jobs(ctx), limit, writeJobs)
				})(cmd, args)
			}
			history, err := onebox.OpenHistory(cmd.Context())
			if err != nil {
				return err
			}
			defer history.Close()
			return printNewest(c, "jobs", history.Jobs(cmd.Context()), limit, writeJobs)
		},
	}
	cmd.Flags().UintVarP(&limit, "limit", "n", 50, "list at most `N` jobs; 0 for all")
	return cmd
}

func writeJobs(w io.Writer, jobs []api.Job) {
	table := console.NewTable(w)
	table.Row("ID", "NAME", "QUEUE", "STATE", "MAP", "REDUCE", "SUBMITTED", "TOOK")
	for _, job := range jobs {
		table.Row(job.ID, job.Name, job.Queue, job.State, console.Percent(job.MapProgress), console.Percent(job.ReduceProgress),
			clockTime(job.Submitted), console.Duration(console.Elapsed(&job)))
	}
	table.Flush()
}

func clockTime(t time.Time) string { return t.Local().Format(time.DateTime) }

func (c *cli) jobStatus(ctx context.Context, cluster *client.Client, args []string) error {
	job, err := cluster.Job(ctx, args[0])
	if err != nil {
		return err
	}
	if c.urls() == "" && job.State.Finished() {
		job.TrackingURL = "" // its server ends with this command
	}
	diagnosis, err := cluster.Diagnosis(ctx, args[0])
	if err != nil {
		c.console.Warn([]string{"there is no diagnosis: " + err.Error()})
		diagnosis = new(api.Diagnosis)
	}
	status := struct {
		*api.Job
		*api.Diagnosis
	}{job, diagnosis}
	return c.console.Print(status, func(w io.Writer) { writeStatus(w, job, diagnosis.Findings) })
}

func writeStatus(w io.Writer, job *api.Job, findings []api.Finding) {
	sheet := statusSheet{console.NewTable(w)}
	tasks := func(progress float64, counts api.TaskCounts) string {
		return fmt.Sprintf("%s (%d of %d done, %d running)", console.Percent(progress), counts.Succeeded, counts.Total, counts.Running)
	}
	sheet.row("Job", job.ID)
	sheet.row("Name", job.Name)
	sheet.row("User", job.User)
	sheet.row("Queue", fmt.Sprintf("%s, priority %d", job.Queue, job.Priority))
	sheet.row("State", string(job.State))
	sheet.row("Now", job.Waiting)
	sheet.row("Submitted", clockTime(job.Submitted))
	sheet.row("Took", console.Duration(console.Elapsed(job)))
	if len(job.Steps) > 1 {
		for i, step := range job.Steps {
			sheet.row(fmt.Sprint("Step ", i+1), step.Name+", "+string(step.State))
		}
	}
	sheet.row("Maps", tasks(job.MapProgress, job.Maps))
	sheet.row("Reducers", tasks(job.ReduceProgress, job.Reduces))
	sheet.row("Uber", fmt.Sprint(job.Uber))
	sheet.row("Output", job.Output)
	sheet.row("Job file", job.JobFile)
	sheet.row("Tracking URL", job.TrackingURL)
	sheet.masters(job.AppMasters)
	for _, note := range job.Notes {
		sheet.row("Note", note)
	}
	sheet.Flush()
	console.WriteFindings(w, findings)
	if job.Diagnostics != "" && !slices.ContainsFunc(findings, func(f api.Finding) bool { return f.Fatal }) {
		fmt.Fprintf(w, "\n%s\n", strings.TrimSpace(job.Diagnostics))
	}
}

func (c *cli) jobWait(ctx context.Context, cluster *client.Client, args []string) error {
	return c.follow(ctx, cluster, args[0])
}

func (c *cli) jobKill(ctx context.Context, cluster *client.Client, args []string) error {
	if _, err := cluster.Kill(ctx, args[0]); err != nil {
		return err
	}
	job, err := cluster.Wait(ctx, args[0])
	if job == nil {
		return err
	}
	return c.console.Print(job, func(w io.Writer) { writeKilled(w, job.ID, job.State) })
}

func (c *cli) jobCounters(ctx context.Context, cluster *client.Client, args []string) error {
	job, err := cluster.Job(ctx, args[0])
	if err != nil {
		return err
	}
	return c.console.Print(job.Counters, func(w io.Writer) { console.WriteCounters(w, job.Counters) })
}

func (c *cli) jobTasksCommand() *cobra.Command {
	var taskType string
	cmd := &cobra.Command{
		Use:   "tasks JOB_ID",
		Short: "List a job's tasks and their attempts",
		Args:  arguments(1, 1),
		RunE: c.onJob(func(ctx context.Context, cluster *client.Client, args []string) error {
			tasks := []api.Task{}
			for task, err := range cluster.Tasks(ctx, args[0], api.TaskType(taskType)) {
				if err != nil {
					return err
				}
				tasks = append(tasks, task)
			}
			return c.console.Print(tasks, func(w io.Writer) { writeTasks(w, tasks) })
		}),
	}
	cmd.Flags().StringVar(&taskType, "type", "", "list only this `TYPE`: map or reduce")
	return cmd
}

func writeTasks(w io.Writer, tasks []api.Task) {
	table := console.NewTable(w)
	table.Row("ID", "STATE", "PROGRESS", "TOOK", "NODE", "STATUS")
	for _, task := range tasks {
		if len(task.Attempts) == 0 {
			table.Row(task.ID, task.State, "-", "-", "-", "")
		}
		for _, attempt := range task.Attempts {
			status := attempt.Status
			if attempt.Failure != nil {
				status, _, _ = strings.Cut(attempt.Failure.Message, "\n")
			}
			took := console.Duration(console.Between(attempt.Started, attempt.Finished))
			table.Row(attempt.ID, attempt.State, console.Percent(attempt.Progress), took, attempt.Node, status)
		}
	}
	table.Flush()
}

func (c *cli) jobConfCommand() *cobra.Command {
	var step int
	cmd := &cobra.Command{
		Use:   "conf JOB_ID",
		Short: "Show every setting that a job runs with",
		Args:  arguments(1, 1),
		RunE: c.onJob(func(ctx context.Context, cluster *client.Client, args []string) error {
			if step < 1 {
				return fmt.Errorf("--step is %d, but steps count from 1", step)
			}
			conf, err := cluster.Conf(ctx, args[0], step-1)
			if err != nil {
				return err
			}
			return c.console.Print(conf, func(w io.Writer) {
				for _, key := range slices.Sorted(maps.Keys(conf)) {
					fmt.Fprintf(w, "%s=%s\n", key, conf[key])
				}
			})
		}),
	}
	cmd.Flags().IntVar(&step, "step", 1, "show the settings of a pipeline's step `N`")
	return cmd
}
