package store

import "encoding/json"

// object is a JSON object under migration. Its getters return the zero value for a key that is absent or has
// another type, and a nil object can be read, so a step can follow a path without checks.
type object map[string]any

func (o object) object(key string) object {
	child, _ := o[key].(map[string]any)
	return child
}

// objects returns the objects in a list.
func (o object) objects(key string) []object {
	var list []object
	for _, item := range o.list(key) {
		if child, ok := item.(map[string]any); ok {
			list = append(list, child)
		}
	}
	return list
}

func (o object) list(key string) []any {
	list, _ := o[key].([]any)
	return list
}

func (o object) text(key string) string {
	text, _ := o[key].(string)
	return text
}

func (o object) flag(key string) bool {
	flag, _ := o[key].(bool)
	return flag
}

func (o object) integer(key string) int64 {
	number, _ := o[key].(json.Number)
	integer, _ := number.Int64() // An absent number is zero.
	return integer
}

// set stores a value, or removes the key if the value is nil.
func (o object) set(key string, value any) {
	if value == nil {
		delete(o, key)
		return
	}
	o[key] = value
}

// ensure returns the object under a key, and adds an empty one if there is none.
func (o object) ensure(key string) object {
	if o.object(key) == nil {
		o[key] = map[string]any{}
	}
	return o.object(key)
}

func (o object) drop(keys ...string) {
	for _, key := range keys {
		delete(o, key)
	}
}
