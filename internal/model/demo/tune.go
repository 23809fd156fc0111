package demo

import (
	"encoding/binary"
	"math"
)

const sampleRate = 22050

// The tune's rhythm, in seconds.
const (
	pairLength = 0.5
	noteGap    = 0.17
	noteLength = 1.0
)

// scale is two octaves of a major pentatonic scale, in semitones above middle C.
// Its notes sound well together in any order.
var scale = []float64{0, 2, 4, 7, 9, 12, 14, 16, 19, 21, 24}

// tune returns a WAV file that plays each timing as two notes, before and after.
func tune(timings []timing) []byte {
	shortest, longest := timeRange(timings)
	samples := make([]float64, int((float64(len(timings))*pairLength+noteLength)*sampleRate))
	for i, t := range timings {
		start := float64(i) * pairLength
		addNote(samples[int(start*sampleRate):], pitch(t.before, shortest, longest), 0.18)
		addNote(samples[int((start+noteGap)*sampleRate):], pitch(t.after, shortest, longest), 0.3)
	}
	return wav(samples)
}

// pitch returns the frequency of a time's note, in hertz. The longest time gets the lowest note, and the
// shortest the highest.
func pitch(ms, shortest, longest float64) float64 {
	height := 0.5
	if longest > shortest {
		height = math.Log(longest/ms) / math.Log(longest/shortest)
	}
	const middleC = 261.63
	return middleC * math.Exp2(scale[int(math.Round(height*float64(len(scale)-1)))]/12)
}

// addNote adds a note like a marimba's. It starts and ends at zero, so that it does not click.
func addNote(samples []float64, hertz, volume float64) {
	for i := range int(noteLength * sampleRate) {
		t := float64(i) / sampleRate
		envelope := min(t/0.005, 1) * math.Exp(-5*t) * (1 - t/noteLength)
		phase := 2 * math.Pi * hertz * t
		samples[i] += volume * envelope * (math.Sin(phase) + 0.25*math.Exp(-18*t)*math.Sin(4*phase))
	}
}

// wav encodes samples from -1 to 1 as 16-bit mono PCM.
func wav(samples []float64) []byte {
	const channels, sampleSize, pcm = 1, 2, 1
	le := binary.LittleEndian
	size := uint32(len(samples) * sampleSize)
	out := le.AppendUint32([]byte("RIFF"), 36+size)
	out = le.AppendUint32(append(out, "WAVEfmt "...), 16)
	out = le.AppendUint16(le.AppendUint16(out, pcm), channels)
	out = le.AppendUint32(le.AppendUint32(out, sampleRate), sampleRate*sampleSize)
	out = le.AppendUint16(le.AppendUint16(out, sampleSize), 8*sampleSize)
	out = le.AppendUint32(append(out, "data"...), size)
	for _, sample := range samples {
		out = le.AppendUint16(out, uint16(int16(sample*math.MaxInt16)))
	}
	return out
}
