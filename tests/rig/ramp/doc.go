// Package ramp is a program that fills real memory on command, for the guard's tests and
// its benchmark, and the log in which it notes when it did. It needs Linux.
package ramp
