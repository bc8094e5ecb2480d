package judge

// firstOr returns a list's first item, or otherwise if it is empty.
func firstOr[T any](list []T, otherwise T) T {
	if len(list) == 0 {
		return otherwise
	}
	return list[0]
}

// skip returns a list without its first n items, if it has that many.
func skip[T any](list []T, n int) []T { return list[min(n, len(list)):] }

// atMost returns a list's first n items, if it has that many.
func atMost[T any](list []T, n int) []T { return list[:min(n, len(list))] }
