package python

import (
	"fmt"
	"strings"
	"testing"
)

func TestPython2IsNamed(t *testing.T) {
	p := newPool(t, DefaultLimits())
	for code, old := range map[string]bool{
		"{}.iteritems()": true, "{}.has_key(1)": true, "xrange(3)": true, "basestring": true, "print 'hello'": true, "{}.keys()[0]": true,
		"import StringIO": true, "raise ValueError, 'x'": true, "import hashlib; hashlib.md5('x')": true, "x = 0755": true,
		"try: pass\nexcept ValueError, e: pass": true,
		"{}['absent']":                          false, "undefined": false, "print('a'": false, "import numpy": false,
	} {
		_, err := render(t.Context(), p, "t.py", code)
		if err == nil || strings.Contains(err.Error(), "Python 2") != old {
			t.Errorf("%s: got %v", code, err)
		}
	}
}

func TestAHandlerThatReadsMessageDoesNotHideTheError(t *testing.T) {
	p := newPool(t, DefaultLimits())
	const code = `def generate_config(context):
    try:
        raise ValueError("the zones differ")
    except Exception as e:
        raise RuntimeError(%s)
`
	for argument, want := range map[string]string{
		"e.message":       "t.py:3: ValueError: the zones differ",
		"context.message": "t.py:5: AttributeError",
		"'no zone'":       "t.py:5: RuntimeError: no zone",
	} {
		_, err := render(t.Context(), p, "t.py", fmt.Sprintf(code, argument))
		if err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", argument, err, want)
		}
	}
}
