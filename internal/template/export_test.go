package template

// MustExpand serves the tests that import load, which this package cannot.
var MustExpand = expand
