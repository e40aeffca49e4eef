// Package fragment cuts a reply into messages that fit any client's limit on what it receives.
package fragment

import (
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// MaxBytes is the most that a fragment holds.
const MaxBytes = 1 << 20

const (
	listRoom     = MaxBytes - 1<<10 // the rest is for the fields that are not lists
	entryFraming = 6                // an entry's tag and length
)

// Send passes whole to send in fragments that merge back into it. Its lists of messages, and those
// of the messages that it nests, are cut between entries; every other field is in the last
// fragment. An entry that alone is larger than MaxBytes gets a fragment to itself. Fragments share
// their entries with whole.
func Send[M proto.Message](whole M, send func(M) error) error {
	c := cutter[M]{send: send, fragment: whole.ProtoReflect().New()}
	if err := c.cutLists(whole.ProtoReflect(), nil); err != nil {
		return err
	}
	copyAllButLists(c.fragment, whole.ProtoReflect())
	return c.flush()
}

type cutter[M proto.Message] struct {
	send     func(M) error
	fragment protoreflect.Message
	size     int
}

// cutLists adds the lists of m, which lies at path in the whole.
func (c *cutter[M]) cutLists(m protoreflect.Message, path []protoreflect.FieldDescriptor) error {
	fields := m.Descriptor().Fields()
	for i := range fields.Len() {
		var err error
		switch field := fields.Get(i); {
		case !m.Has(field):
		case isMessageList(field):
			err = c.cutList(m.Get(field).List(), path, field)
		case isNested(field):
			err = c.cutLists(m.Get(field).Message(), append(path, field))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *cutter[M]) cutList(list protoreflect.List, path []protoreflect.FieldDescriptor, field protoreflect.FieldDescriptor) error {
	for i := range list.Len() {
		entry := list.Get(i)
		size := proto.Size(entry.Message().Interface()) + entryFraming
		if c.size > 0 && c.size+size > listRoom {
			if err := c.flush(); err != nil {
				return err
			}
		}
		holder := c.fragment
		for _, step := range path {
			holder = holder.Mutable(step).Message()
		}
		holder.Mutable(field).List().Append(entry)
		c.size += size
	}
	return nil
}

func (c *cutter[M]) flush() error {
	full := c.fragment
	c.fragment, c.size = full.New(), 0
	return c.send(full.Interface().(M))
}

func copyAllButLists(to, from protoreflect.Message) {
	for field, value := range from.Range {
		switch {
		case isMessageList(field):
		case isNested(field):
			copyAllButLists(to.Mutable(field).Message(), value.Message())
		default:
			to.Set(field, value)
		}
	}
}

func isMessageList(field protoreflect.FieldDescriptor) bool {
	return field.IsList() && field.Message() != nil
}

func isNested(field protoreflect.FieldDescriptor) bool {
	return field.Cardinality() != protoreflect.Repeated && field.Message() != nil
}
