package render

// WithoutCache runs a function with the render cache switched off.
func WithoutCache(do func()) {
	defer func(was bool) { useCache = was }(useCache)
	useCache = false
	do()
}

// CacheIsOn is false with the build tag nocache.
func CacheIsOn() bool { return useCache }
