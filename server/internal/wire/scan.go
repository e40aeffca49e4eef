package wire

import (
	"fmt"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// A level of JSON in a Struct is three messages deep.
const maxDepth = 600

// partContent is the field whose bytes are an encoded request.
const partContent = "stowage.v1.Part.content"

// What the Go runtime spends beyond the bytes of the values, roughly.
const (
	bytesPerMessage = 48
	bytesPerField   = 16
	bytesPerString  = 16
)

// An Error is a fault in a request's encoding.
type Error struct {
	// Field is the path of the message at fault; empty for the request itself.
	Field, Problem string
}

func (e *Error) Error() string { return strings.TrimPrefix(e.Field+": "+e.Problem, ": ") }

// Scan walks an encoded message and estimates the memory that it takes once decoded, which for many
// empty messages is a hundred times their size. If strict, a field that the message's type lacks is
// an *Error, since ignoring what a newer client asks for would give it the wrong plan.
func Scan(data []byte, message protoreflect.MessageDescriptor, strict bool) (int64, error) {
	s := scanner{strict: strict}
	if err := s.message(data, message, 0); err != nil {
		return 0, err
	}
	return s.footprint, nil
}

type scanner struct {
	strict    bool
	footprint int64
}

func (s *scanner) message(data []byte, message protoreflect.MessageDescriptor, depth int) *Error {
	if depth > maxDepth {
		return &Error{Problem: fmt.Sprintf("nests more than %d messages deep", maxDepth)}
	}
	fields := message.Fields()
	s.footprint += bytesPerMessage + bytesPerField*int64(fields.Len())

	for rest := data; len(rest) > 0; {
		number, wireType, length := protowire.ConsumeField(rest)
		if length < 0 {
			return &Error{Problem: fmt.Sprintf("is not a protobuf %s", message.FullName())}
		}
		encoded := rest[:length]
		rest = rest[length:]

		switch field := fields.ByNumber(number); {
		case field == nil || !accepts(field, wireType):
			if s.strict {
				return &Error{Problem: fmt.Sprintf(
					"has a field numbered %d that this server's %s lacks; the client may be newer than the server", number, message.FullName())}
			}
			s.footprint += int64(length)
		case field.Message() != nil, field.FullName() == partContent:
			_, _, tagLength := protowire.ConsumeTag(encoded)
			value, _ := protowire.ConsumeBytes(encoded[tagLength:])
			inner := field.Message()
			if inner == nil {
				inner, s.footprint = field.ParentFile().Messages().ByName("SolveRequest"), s.footprint+int64(length)
			}
			if err := s.message(value, inner, depth+1); err != nil {
				err.within(field, data[:len(data)-len(rest)-length], depth)
				return err
			}
		case wireType == protowire.BytesType:
			s.footprint += bytesPerString + int64(length)
		}
	}
	return nil
}

// accepts is false where a decoder would set the field aside as unknown.
func accepts(field protoreflect.FieldDescriptor, wireType protowire.Type) bool {
	want := protowire.VarintType
	switch field.Kind() {
	case protoreflect.MessageKind, protoreflect.StringKind, protoreflect.BytesKind:
		want = protowire.BytesType
	case protoreflect.DoubleKind, protoreflect.Fixed64Kind, protoreflect.Sfixed64Kind:
		want = protowire.Fixed64Type
	case protoreflect.FloatKind, protoreflect.Fixed32Kind, protoreflect.Sfixed32Kind:
		want = protowire.Fixed32Type
	}
	packed := field.IsList() && wireType == protowire.BytesType
	return wireType == want || packed
}

// within puts the error's path under field, whose earlier entries are among the fields in before.
func (e *Error) within(field protoreflect.FieldDescriptor, before []byte, depth int) {
	const deepestNamed = 6
	if depth > deepestNamed {
		return
	}
	step := string(field.Name())
	if field.IsList() {
		index := 0
		for len(before) > 0 {
			number, _, length := protowire.ConsumeField(before)
			if number == field.Number() {
				index++
			}
			before = before[length:]
		}
		step = fmt.Sprintf("%s[%d]", step, index)
	}
	e.Field = strings.TrimSuffix(step+"."+e.Field, ".")
}
