package main

import (
	"io"
	"os"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"golang.org/x/term"
)

// newLog writes lines for people on a terminal, and otherwise JSON with the keys that Cloud Logging reads.
// It never samples, since the audit log is among the lines.
func newLog(level zapcore.Level) *zap.Logger {
	format := zap.NewProductionEncoderConfig()
	format.TimeKey, format.LevelKey, format.MessageKey = "time", "severity", "message"
	format.EncodeTime = zapcore.RFC3339NanoTimeEncoder
	format.EncodeLevel = func(level zapcore.Level, out zapcore.PrimitiveArrayEncoder) {
		if level == zapcore.WarnLevel {
			out.AppendString("WARNING")
		} else {
			out.AppendString(level.CapitalString())
		}
	}
	newEncoder := zapcore.NewJSONEncoder
	if term.IsTerminal(int(os.Stderr.Fd())) {
		format.EncodeTime, newEncoder = zapcore.TimeEncoderOfLayout(time.TimeOnly), zapcore.NewConsoleEncoder
	}
	// The wrapper hides the file's Sync, so that a flush is not also an fsync.
	out := &zapcore.BufferedWriteSyncer{WS: zapcore.AddSync(struct{ io.Writer }{os.Stderr}), Size: 64 << 10, FlushInterval: time.Second}
	flushed := zap.Hooks(func(entry zapcore.Entry) error {
		// Only the access log is frequent enough to need the buffer, and only it may be lost in a crash.
		if entry.Message == "request" && entry.Level <= zapcore.InfoLevel {
			return nil
		}
		return out.Sync()
	})
	return zap.New(zapcore.NewCore(newEncoder(format), out, level), flushed)
}
