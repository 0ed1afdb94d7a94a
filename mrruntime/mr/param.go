package mr

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"time"
)

// Param returns a parameter given with -D or Job.Set. T is a string, bool,
// number or time.Duration, or a type with an UnmarshalText method, such as
// time.Time. It is an error if the parameter is missing or is not a T.
func Param[T any](ctx *Context, name string) (value T, err error) {
	text, set := ctx.attempt.Conf[name]
	if !set {
		return value, Permanent(fmt.Errorf("the job needs a parameter: add -D %s=VALUE", name))
	}
	if err := parseParam(text, &value); err != nil {
		if number, ok := errors.AsType[*strconv.NumError](err); ok {
			err = number.Err
		}
		return value, Permanent(fmt.Errorf("the parameter %s is %q, which is no %T: %w", name, text, value, err))
	}
	return value, nil
}

func parseParam(text string, target any) (err error) {
	switch target := target.(type) {
	case encoding.TextUnmarshaler:
		return target.UnmarshalText([]byte(text))
	case *time.Duration:
		*target, err = time.ParseDuration(text)
		return err
	}
	var parsed any
	value := reflect.ValueOf(target).Elem()
	switch {
	case value.Kind() == reflect.String:
		parsed = text
	case value.Kind() == reflect.Bool:
		parsed, err = strconv.ParseBool(text)
	case value.CanInt():
		parsed, err = strconv.ParseInt(text, 10, value.Type().Bits())
	case value.CanUint():
		parsed, err = strconv.ParseUint(text, 10, value.Type().Bits())
	case value.CanFloat():
		parsed, err = strconv.ParseFloat(text, value.Type().Bits())
	default:
		return errors.New("that type cannot be a parameter")
	}
	value.Set(reflect.ValueOf(parsed).Convert(value.Type()))
	return err
}
