// Package mr is the SDK for writing Weft jobs.
//
// A job is a value made from a mapper and a reducer, whose types are inferred:
//
//	var job = mr.New("wordcount", mr.Map(tokenize), mr.Reduce(sum)).Fold(mr.Sum)
//
//	func main() { mr.Main(job) }
//
// The same program runs on a cluster, through "weft run ./dir", and by itself
// in one process.
//
// # Keys and values
//
// Strings, byte slices, numbers, bools, times, and the structs, arrays, slices,
// maps and pointers made of them need no code. Keys sort as their type does; a
// struct sorts by its fields in order, and a field tagged `mr:"desc"` sorts
// downwards. A field tagged `mr:"-"` is left out. A type with MarshalBinary
// and UnmarshalBinary methods is stored, and sorted, as those bytes.
//
// # What you may keep
//
// Whatever you are handed is yours to keep, except a key or value whose own
// type is []byte. That is lent to you: for the call if it is an argument, and
// for one turn of the loop if an iterator yields it. Do not change it, and
// copy it to keep it. Emit copies what it is given.
package mr
