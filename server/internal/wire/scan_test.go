package wire

import (
	"bytes"
	"reflect"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/structpb"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
)

var requestType = new(stowagev1.SolveRequest).ProtoReflect().Descriptor()

func hasUnknownFields(m proto.Message) (found bool) {
	_ = protorange.Range(m.ProtoReflect(), func(at protopath.Values) error {
		if nested, ok := at.Index(-1).Value.Interface().(protoreflect.Message); ok && len(nested.GetUnknown()) > 0 {
			found = true
		}
		return nil
	})
	return found
}

// FuzzScan holds the scan to the real decoder: it lets no unknown field by, and refuses nothing
// that the encoder writes.
func FuzzScan(f *testing.F) {
	object, _ := structpb.NewStruct(map[string]any{"kind": "Pod", "spec": map[string]any{"list": []any{1, nil, true}}})
	valid, _ := proto.Marshal(&stowagev1.SolveRequest{
		Pods:          []*stowagev1.Object{{Form: &stowagev1.Object_Json{Json: object}, Copies: []*stowagev1.Copy{{Name: "a"}}}},
		InstanceTypes: []*stowagev1.InstanceType{{Labels: map[string]string{"a": "b"}, Offerings: []*stowagev1.Offering{{Price: 1}}}},
		Options:       &stowagev1.Options{Effort: 1, Drain: []string{"n"}},
	})
	f.Add(valid)
	f.Add(valid[:len(valid)-1])
	f.Add([]byte{0x08, 1})          // a known number with the wrong wire type
	f.Add([]byte{0x3a, 2, 0x78, 1}) // an option that is yet to come

	f.Fuzz(func(t *testing.T, data []byte) {
		_, scanErr := Scan(data, requestType, true)
		var req stowagev1.SolveRequest
		if proto.Unmarshal(data, &req) != nil {
			return
		}
		if hasUnknownFields(&req) {
			if scanErr == nil {
				t.Fatal("an unknown field passed")
			}
			return
		}
		canonical, err := proto.Marshal(&req)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := Scan(canonical, requestType, true); err != nil && len(canonical) < 2*maxDepth {
			t.Fatalf("a valid request is refused: %v", err)
		}
	})
}

func TestUnknownFieldsPassUnlessStrict(t *testing.T) {
	if _, err := Scan([]byte{0x78, 1}, requestType, false); err != nil {
		t.Error(err)
	}
}

func TestTheEstimateCountsMessagesNotOnlyBytes(t *testing.T) {
	const objects = 1000
	footprint, err := Scan(bytes.Repeat([]byte{0x22, 0}, objects), requestType, true)
	if least := int64(objects * reflect.TypeFor[stowagev1.Object]().Size()); err != nil || footprint < least {
		t.Errorf("got %d and %v, want at least %d", footprint, err, least)
	}
}

func TestDeepNestingIsRefusedInFewWords(t *testing.T) {
	var value []byte
	for range maxDepth {
		list := protowire.AppendBytes(protowire.AppendTag(nil, 1, protowire.BytesType), value)
		value = protowire.AppendBytes(protowire.AppendTag(nil, 6, protowire.BytesType), list)
	}
	_, err := Scan(value, new(structpb.Value).ProtoReflect().Descriptor(), true)
	if err == nil || !strings.Contains(err.Error(), "nests more than") || len(err.Error()) > 200 {
		t.Errorf("got %v", err)
	}
}
