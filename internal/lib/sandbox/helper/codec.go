//go:build unix

package helper

import (
	"errors"
	"io"
	"strconv"
)

// An encoded order is its size in headerSize decimal digits, and then its fields. A number takes eight
// bytes, the lowest first. A string or a list follows its length. Strings need not be UTF-8.
const headerSize = 10

// Encode returns the order as ReadOrder takes it.
func (o Order) Encode() []byte {
	body := new(codec)
	body.order(&o)
	digits := "0000000000" + strconv.Itoa(len(body.data))
	header := digits[len(digits)-headerSize:]
	return append([]byte(header), body.data...)
}

// ReadOrder reads one order, and no byte beyond it.
func ReadOrder(r io.Reader) (Order, error) {
	header := make([]byte, headerSize)
	if _, err := io.ReadFull(r, header); err != nil {
		return Order{}, explain("reading the order's size", err)
	}
	size, err := strconv.ParseUint(string(header), 10, 30)
	if err != nil {
		return Order{}, explain("reading the order's size", err)
	}
	body := &codec{reading: true, data: make([]byte, size)}
	if _, err := io.ReadFull(r, body.data); err != nil {
		return Order{}, explain("reading the order", err)
	}

	var o Order
	body.order(&o)
	if body.broken || len(body.data) > 0 {
		return Order{}, errors.New("the order is malformed")
	}
	return o, nil
}

// A codec appends values to its data or, if it is reading, fills them from it.
// One list of an order's fields thus serves both directions.
type codec struct {
	reading bool
	broken  bool // the data ended too soon
	data    []byte
}

func (c *codec) order(o *Order) {
	each(c, &o.Args, c.text)
	each(c, &o.Env, c.text)
	each(c, &o.Remove, c.text)
	for _, text := range []*string{&o.Dir, &o.UIDMap, &o.GIDMap, &o.Filter, &o.Copies.Filter} {
		c.text(text)
	}
	for _, number := range []*uint64{&o.Unshare, &o.Handled, &o.Scoped, &o.Capabilities} {
		c.number(number)
	}
	for _, number := range []*uint64{&o.Copies.Seccomp, &o.Copies.ReadMemory, &o.Copies.MakeFile} {
		c.number(number)
	}
	each(c, &o.Copies.Files, func(f *Copy) {
		c.text(&f.Path)
		c.text(&f.Content)
	})
	c.flag(&o.ReadOnly)
	each(c, &o.Mounts, func(m *Mount) {
		c.number((*uint64)(&m.Kind))
		c.text(&m.Path)
		c.text(&m.Data)
	})
	each(c, &o.Grants, func(g *Grant) {
		c.text(&g.Path)
		c.number(&g.ForFolder)
		c.number(&g.ForFile)
	})
}

func (c *codec) take(n uint64) []byte {
	if n > uint64(len(c.data)) {
		c.broken = true
		return nil
	}
	taken := c.data[:n]
	c.data = c.data[n:]
	return taken
}

func (c *codec) number(n *uint64) {
	if !c.reading {
		for i := range 8 {
			c.data = append(c.data, byte(*n>>(8*i)))
		}
		return
	}
	for i, b := range c.take(8) {
		*n |= uint64(b) << (8 * i)
	}
}

func (c *codec) flag(set *bool) {
	var n uint64
	if *set {
		n = 1
	}
	c.number(&n)
	*set = n == 1
}

func (c *codec) text(s *string) {
	size := uint64(len(*s))
	c.number(&size)
	if c.reading {
		*s = string(c.take(size))
	} else {
		c.data = append(c.data, *s...)
	}
}

func each[T any](c *codec, list *[]T, item func(*T)) {
	count := uint64(len(*list))
	c.number(&count)
	for i := uint64(0); i < count && !c.broken; i++ {
		if c.reading {
			*list = append(*list, *new(T))
		}
		item(&(*list)[i])
	}
}
