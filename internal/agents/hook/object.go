package hook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// object is a JSON object that keeps the order of its fields and the text of
// their values, so that editing one leaves the rest as their owner wrote them.
type object []field

type field struct {
	name  string
	value json.RawMessage
}

func (o *object) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	dec := json.NewDecoder(bytes.NewReader(data))
	if open, err := dec.Token(); err != nil || open != json.Delim('{') {
		return errors.New("a JSON object is needed")
	}
	for dec.More() {
		name, err := dec.Token()
		if err != nil {
			return err
		}
		f := field{name: fmt.Sprint(name)}
		if err := dec.Decode(&f.value); err != nil {
			return err
		}
		*o = append(*o, f)
	}
	return nil
}

func (o object) MarshalJSON() ([]byte, error) {
	fields := make([][]byte, len(o))
	for i, f := range o {
		fields[i] = slices.Concat(encode(f.name), []byte(":"), f.value)
	}
	return slices.Concat([]byte("{"), bytes.Join(fields, []byte(",")), []byte("}")), nil
}

// find returns the last field of a name, the one that readers of JSON go by, or -1.
func (o object) find(name string) int {
	for i, f := range slices.Backward(o) {
		if f.name == name {
			return i
		}
	}
	return -1
}

// decodeField leaves into as it is if there is no such field.
func decodeField[T object | []object | string](o object, name string, into *T) error {
	if i := o.find(name); i >= 0 && json.Unmarshal(o[i].value, into) != nil {
		return fmt.Errorf("%q does not have the form that Claude Code documents", name)
	}
	return nil
}

// withField returns o with the field set, or unless present without it.
func withField[T object | []object](o object, name string, value T, present bool) object {
	o = slices.Clone(o)
	switch i := o.find(name); {
	case !present:
		return slices.DeleteFunc(o, func(f field) bool { return f.name == name })
	case i < 0:
		return append(o, field{name, encode(value)})
	default:
		o[i].value = encode(value)
		return o
	}
}

// encode leaves "&&" and ">" in a command as they are.
func encode[T object | []object | string | matcherGroup](value T) []byte {
	var out bytes.Buffer
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(value) // These types hold only strings, numbers and JSON that has been parsed.
	return bytes.TrimSpace(out.Bytes())
}
