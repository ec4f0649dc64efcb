package discovery

import "testing"

func BenchmarkFirstUseOfCompute(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		var l library
		if err := l.load(); err != nil {
			b.Fatal(err)
		}
		d, err := l.members["compute/v1"].document()
		if err != nil || !d.Schema("Instance").Has("machineType") {
			b.Fatal(err)
		}
	}
}
