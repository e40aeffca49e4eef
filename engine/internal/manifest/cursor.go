package manifest

import (
	"bytes"
	"encoding/json"
	"unicode/utf8"
)

// A cursor walks JSON that json.Valid has accepted, and so checks nothing itself.
type cursor struct {
	data []byte
	pos  int
}

// peek returns the first byte of the next token.
func (c *cursor) peek() byte {
	for c.data[c.pos] <= ' ' {
		c.pos++
	}
	return c.data[c.pos]
}

// open enters the object or array that comes next.
func (c *cursor) open() {
	c.peek()
	c.pos++
}

// more moves to the next member or element, or else leaves the object or array.
func (c *cursor) more() bool {
	switch c.peek() {
	case '}', ']':
		c.pos++
		return false
	case ',':
		c.pos++
		c.peek()
	}
	return true
}

// key reads a member's name and its colon.
func (c *cursor) key() []byte {
	name := c.text()
	c.peek()
	c.pos++
	return name
}

// text reads a string. The result may be a part of the data.
func (c *cursor) text() []byte {
	c.peek()
	start := c.pos
	for i := start + 1; ; i++ {
		if b := c.data[i]; b == '"' {
			c.pos = i + 1
			return c.data[start+1 : i]
		} else if b == '\\' || b >= utf8.RuneSelf {
			break
		}
	}
	var s string
	_ = json.Unmarshal(c.skip(), &s) // it is a valid string
	return []byte(s)
}

// skip passes over a value and returns it.
func (c *cursor) skip() []byte {
	first := c.peek()
	data, start := c.data, c.pos
	i := start
	if first != '"' && first != '{' && first != '[' {
		for i < len(data) && data[i] > ' ' && !structural[data[i]] {
			i++
		}
		c.pos = i
		return data[start:i]
	}
	for depth := 0; ; i++ {
		switch data[i] {
		case '"':
			for i++; data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
		if depth == 0 {
			c.pos = i + 1
			return data[start:c.pos]
		}
	}
}

// member returns the first value of the given name in an object, or nil.
func member(object []byte, name string) []byte {
	c := cursor{data: object}
	if len(object) == 0 || c.peek() != '{' {
		return nil
	}
	for c.open(); c.more(); {
		if key, value := c.key(), c.skip(); string(key) == name {
			return value
		}
	}
	return nil
}

// stringOf returns what a JSON string holds, and "" for any other value.
func stringOf(value []byte) string {
	if len(value) == 0 || value[0] != '"' {
		return ""
	}
	return string((&cursor{data: value}).text())
}

func sameJSON(a, b []byte) bool {
	var compactA, compactB bytes.Buffer
	return json.Compact(&compactA, a) == nil && json.Compact(&compactB, b) == nil && bytes.Equal(compactA.Bytes(), compactB.Bytes())
}

// describeJSON names a value for a message.
func describeJSON(value []byte) string {
	switch value[0] {
	case '{':
		return "a map"
	case '[':
		return "a list"
	case '"':
		return "the text " + quote(stringOf(value))
	case 't', 'f':
		return "the boolean " + string(value)
	case 'n':
		return "null"
	}
	return "the number " + cut(string(value), 40)
}
