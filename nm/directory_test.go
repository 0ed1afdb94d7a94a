package nm

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyALockThatLingersIsWaitedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := directory(t.TempDir())
		dying, err := dir.lock()
		if err != nil {
			t.Fatal(err)
		}
		time.AfterFunc(lockPatience/2, func() { dying.Close() })
		living, err := dir.lock()
		if err != nil {
			t.Fatal(err)
		}
		defer living.Close()
		if _, err := dir.lock(); err == nil {
			t.Error("two daemons have the directory")
		}
	})
}
