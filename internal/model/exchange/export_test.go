package exchange

// DrainGrace is for a test that is not parallel.
var DrainGrace = &drainGrace
