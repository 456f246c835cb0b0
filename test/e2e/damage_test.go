package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

func readState(b *h.Berth, stack string) string {
	return string(h.Must(os.ReadFile(b.StatePath(stack)))(b.T))
}

func writeState(b *h.Berth, stack, text string) {
	h.OK(b.T, os.WriteFile(b.StatePath(stack), []byte(text), 0o600))
}

// followRemedy runs the command that a failure's message gives.
func followRemedy(t *testing.T, message string) {
	t.Helper()
	command := regexp.MustCompile("run `(cp .*)`").FindStringSubmatch(message)
	if command == nil {
		t.Fatalf("there is no command in %q", message)
	}
	script(t, command[1])
}

func TestDamagedStateOrPassphraseStopsTheWork(t *testing.T) {
	b, account := startWithPassphrase(t, "--delete-timeout", "1ms")
	b.Apply(tiny("a", ""))
	writes := len(account.Writes("", ""))

	// An edit keeps what a later Pulumi wrote. It adds nothing to the history, and must be restorable all the same.
	writeState(b, "a", strings.NewReplacer(`"manifest":`, `"laterA":1,"manifest":`, `"checkpoint":`, `"laterB":1,"checkpoint":`,
		`"custom":`, `"laterC":1,"custom":`).Replace(readState(b, "a")))
	b.Change("a", "{driftPolicy: Repair}")
	edited := readState(b, "a")
	h.Contains(t, edited, `"laterA"`, `"laterB"`)
	h.Equal(t, "resources with the later field", strings.Count(edited, `"laterC"`), strings.Count(edited, `"custom"`))

	writeState(b, "a", edited[:len(edited)/2])
	b.Fails(b.Submit(tiny("a", "")), status.ReasonStateUnreadable)
	b.Fails(b.Remove("a"), status.ReasonStateUnreadable)
	followRemedy(t, b.Expect("a", status.Stalled, status.True, status.ReasonStateUnreadable).Message)
	writeState(b, cloud.ObjectsStack("a"), "")
	h.Contains(t, b.Fails(b.Remove("a"), status.ReasonStateUnreadable).Error.Message, "stack a.k8s", "no good copy")
	h.OK(t, os.Remove(b.StatePath(cloud.ObjectsStack("a"))))
	b.Apply(tiny("a", ""))
	b.Expect("a", status.Ready, status.True, "")
	h.Equal(t, "writes", len(account.Writes("", "")), writes)

	b.Kill()
	passphrase := filepath.Join(b.DataDir, "passphrase")
	h.OK(t, os.Rename(passphrase, passphrase+".kept"))
	lostDatabase := " --database " + filepath.Join(t.TempDir(), "new.db")
	for _, command := range []string{"env", "doctor", "pulumi a -- stack", "serve --sandbox --listen 127.0.0.1:0" + lostDatabase} {
		h.Contains(t, run(b, 1, "", command), passphrase+" is missing or empty", "restore "+passphrase)
	}
	h.Equal(t, "new passphrases", h.Must(filepath.Glob(passphrase))(t), nil)
	h.OK(t, os.Rename(passphrase+".kept", passphrase))

	account.DenyWrites(h.Delete, aws.TypeVPC)
	b.Flags = append(b.Flags, "--retry-base", "1h", "--retry-max", "1h")
	b.Restart()
	b.Ends(b.Remove("a"), status.Failed)
	writeState(b, "a", "{")
	failed := b.Fails(h.Must(b.AbandonOrphans(t.Context(), "a"))(t).ID, status.ReasonStateUnreadable)
	followRemedy(t, failed.Error.Message)
	left := b.Do(b.AbandonOrphans(t.Context(), "a")).Left
	h.Equal(t, "what is given up", len(left), len(account.List()))
}

func TestALostStateFileStopsUpsAndDeletions(t *testing.T) {
	b, account := start(t)
	b.Apply(tiny("a", ""))
	before := account.List()
	h.OK(t, os.Remove(b.StatePath("a")))
	b.Fails(h.Must(b.Propose("a", "{tags: {a: b}}", false))(t), status.ReasonStateMissing)
	b.Fails(b.Remove("a"), status.ReasonStateMissing)
	h.Equal(t, "the cloud", account.List(), before)
}
