package settings

import (
	"slices"
	"strings"
	"testing"
)

func TestEveryDefaultIsValid(t *testing.T) {
	defaults := Conf{}
	for _, row := range Table() {
		if _, repeated := defaults[row.Key]; repeated {
			t.Errorf("%s is defined twice", row.Key)
		}
		defaults[row.Key] = row.Default
	}
	if err := defaults.Check(); err != nil {
		t.Error(err)
	}
}

func TestValuesAreReadAsPeopleTypeThem(t *testing.T) {
	conf := Merge(Conf{Reducers.Key: "3", Uber.Key: "true"}, Conf{Reducers.Key: " Auto", Uber.Key: "FALSE "})
	if err := conf.Check(); err != nil || Reducers.Get(conf) != Automatic || Uber.Get(conf) || MapMaxAttempts.Get(conf) != 4 {
		t.Errorf("misread %v: %v", conf, err)
	}
}

func TestBadValuesAreAllNamed(t *testing.T) {
	err := Conf{Reducers.Key: "-1", SlowStart.Key: "NaN"}.Check()
	for _, want := range []string{`mapreduce.job.reduces is "-1"`, "or auto", `completedmaps is "NaN"`} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q in: %v", want, err)
		}
	}
}

func TestOnlyNearMissesAreWarnedOf(t *testing.T) {
	got := Conf{"mapreduce.job.reducers": "2", "pattern": "x", Uber.Key: "true"}.Warnings()
	if want := []string{"mapreduce.job.reducers is not a setting; did you mean mapreduce.job.reduces?"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
