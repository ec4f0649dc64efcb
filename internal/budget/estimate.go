package budget

// Every estimate is here. `bench estimates` prints what each kind of work reserves beside its largest live heap, for
// configs of small resources, large ones and long texts. The constants are set so that the lowest of those ratios is
// about 1.2, which leaves the collector its room. When the engine comes to hold more or less, run it and set them again.
const (
	// idle is the process with no work: its code, API descriptions, the database's caches and Python's zygote.
	idle = 64 * MiB
	// slight work is not counted. A caller's share of requests bounds how much of it there is.
	slight = 128 * KiB
	// Child is what a template worker comes to have of its own, of the memory that it shares with the zygote at first.
	Child = 8 * MiB
	// Search is a discovery before it has found anything.
	Search = 16 * MiB

	// An operation holds more than the plan of the same change, in percent: its steps, and its records before and after.
	operationPercent = 150
	// A request's body is checked, parsed and stored.
	perBodyByte, perBodyToken = 8, 200
	// A config is parsed, expanded and planned.
	perConfigSize, perResource = 18, 8 << 10
	// A record is decoded, and its resource read and compared.
	perRecordByte, perRecord = 10, 6 << 10
	// An expansion that was stored is planned like its config.
	perExpansionByte = 40
	// Stored JSON is decoded whole, or else one item at a time; the answer is as long again.
	perDecodedByte, perScannedByte = 12, 6
	// Rows that are not decoded are kept in a list, or by name.
	perListedByte, perRow = 2, 256
	// An export is made from decoded records, and manifests that are decoded in turn.
	perExportByte, perHistoryByte = 8, 6
	// One that is restored is decoded whole, and checked.
	perArchiveByte, perArchiveValue = 8, 120
	// A resource that a discovery finds is kept, declared and written.
	perFoundValue = 600
	// A leaf of a manifest is kept under two paths, to be compared with those of other runs.
	perLeaf = 400
)

// Body is a request's JSON.
func Body(bytes, tokens int) Bytes { return Bytes(bytes)*perBodyByte + Bytes(tokens)*perBodyToken }

// LongestBody is the length past which no body fits in so much.
func LongestBody(room Bytes) int64 { return int64(room / perBodyByte) }

// Config is a config with its templates' results, from parsing to planning. Its size is as document.Node.Size counts.
func Config(size int) Bytes { return Bytes(size) * perConfigSize }

// Resources is what they take beyond their text.
func Resources(count int) Bytes { return Bytes(count) * perResource }

// Expansion is Config for one that has been expanded and stored.
func Expansion(bytes int) Bytes { return Bytes(bytes) * perExpansionByte }

// Records are a deployment's, in a plan, an operation or a drift check.
func Records(count, bytes int) Bytes { return Bytes(count)*perRecord + Bytes(bytes)*perRecordByte }

// Decoded is JSON that is decoded whole.
func Decoded(bytes int) Bytes { return Bytes(bytes) * perDecodedByte }

// Scanned is JSON that is decoded one item at a time.
func Scanned(bytes int) Bytes { return Bytes(bytes) * perScannedByte }

// Listed is rows that are kept and sent as they are.
func Listed(count, bytes int) Bytes { return Bytes(count)*perRow + Bytes(bytes)*perListedByte }

// Export is a deployment's records and current manifests, with the earlier ones that go with them.
func Export(current, earlier int) Bytes {
	return Bytes(current)*perExportByte + Bytes(earlier)*perHistoryByte
}

// Archive is an export that is restored.
func Archive(bytes, values int) Bytes {
	return Bytes(bytes)*perArchiveByte + Bytes(values)*perArchiveValue
}

// Found is resources that a discovery has listed.
func Found(count, values int) Bytes { return Resources(count) + Bytes(values)*perFoundValue }

// Leaves is for a manifest that is compared with others, leaf by leaf.
func Leaves(count int) Bytes { return Bytes(count) * perLeaf }
