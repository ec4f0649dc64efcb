package document

import "testing"

func TestNearest(t *testing.T) {
	candidates := []string{"image", "name", "serviceAccount", "timeout", "id"}
	for word, want := range map[string]string{
		"imgae": "image", "Name": "name", "service_account": "serviceAccount", "timeOut": "timeout", "ports": "", "x": "", "": "",
	} {
		if got := Nearest(word, candidates); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", word, got, want)
		}
	}
}

func TestProblemsLeaveOutWhatIsUnknown(t *testing.T) {
	got := Problems{
		{Position: Position{File: "a.yaml", Line: 3}, Path: "b.c", Message: "wrong"},
		{Position: Position{File: "a.yaml"}, Message: "empty"},
		{Message: "bare"},
	}.Error()
	if want := "a.yaml:3: b.c: wrong\na.yaml: empty\nbare"; got != want {
		t.Errorf("got %q", got)
	}
}
