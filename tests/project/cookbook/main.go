// Spends its time in one function, which is too large for Go to inline without a profile. It imports
// nothing, since Go compiles every package again for each profile.
package main

var finish = func() {}

func mix(x uint64) uint64 {
	for round := 0; round < 4; round++ {
		x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
		x = (x ^ x>>27) * 0x94d049bb133111eb
		x = (x ^ x>>31) * 0x9e3779b97f4a7c15
		x = (x ^ x>>29) * 0xbf58476d1ce4e5b9
		x = (x ^ x>>23) * 0x94d049bb133111eb
		x = (x ^ x>>19) * 0x9e3779b97f4a7c15
		x = (x ^ x>>17) * 0xbf58476d1ce4e5b9
		x = (x ^ x>>13) * 0x94d049bb133111eb
		x = (x ^ x>>11) * 0x9e3779b97f4a7c15
	}
	return x
}

//go:noinline
func step(x uint64) uint64 {
	return mix(x) + 1
}

func main() {
	x := uint64(1)
	for i := 0; i < 3_000_000; i++ {
		x = step(x)
	}
	println(x)
	finish()
}
