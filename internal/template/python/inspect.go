package python

import "context"

// Runtime is what templates run on here.
type Runtime struct {
	Python, Version string
	// Confined is false where the system has no seccomp.
	Confined bool
	// Refusal is why no worker starts, although Python does. No template runs then.
	Refusal error
}

// Inspect starts Python and a worker as an expansion does, and ends them again.
func Inspect(ctx context.Context) (Runtime, error) {
	p := NewPool(DefaultLimits())
	defer p.Close()
	defer context.AfterFunc(ctx, p.Close)()
	parent, err := p.liveZygote(nil)
	if err != nil {
		return Runtime{}, err
	}
	found := Runtime{Python: parent.python.Executable, Version: parent.python.Version}
	w, err := p.Acquire(ctx, "", nil)
	if err != nil {
		found.Refusal = err
		return found, nil
	}
	defer w.Release()
	found.Confined = w.confined
	return found, nil
}
