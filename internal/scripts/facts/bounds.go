package facts

// This file bounds what one question may look at.

// Window bounds how many statements a rule reads around one place, which keeps the audit linear.
const Window = 400

// Head keeps to the start of a list that may be long.
func Head[T any](list []T) []T { return list[:min(len(list), Window)] }

// FirstFew is Head for a list whose elements each cost a window.
func FirstFew[T any](list []T) []T { return list[:min(len(list), Steps)] }

// LookBack is how many statements before an act are searched for the check that allows it.
const LookBack = 150

// NextSteps is how far after a step the one that depends on it is looked for.
const NextSteps = 14

// Steps bounds how many variables and functions one question follows, which keeps the audit linear.
const Steps = 48

// CallersRead bounds how many calls of one function a question looks at.
const CallersRead = 8
