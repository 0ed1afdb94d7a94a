// Join gives each order its customer's name, and files it under its day.
// Orders of unknown customers go to an output of their own.
//
//	weft run ./examples/join -o out \
//	  -I customers=examples/join/testdata/customers.csv -I orders=examples/join/testdata/orders.jsonl
package main

import (
	"iter"
	"time"

	"github.com/weftmr/weft/mrruntime/format/csv"
	"github.com/weftmr/weft/mrruntime/format/jsonl"
	"github.com/weftmr/weft/mrruntime/mr"
)

type customer struct {
	ID   int64
	Name string
}

type order struct {
	Customer int64     `json:"customer"`
	Item     string    `json:"item"`
	At       time.Time `json:"at"`
}

type sale struct {
	Name, Item string
	At         time.Time
}

// key sorts a customer ahead of their orders, so that none needs to be held.
type key struct {
	Customer int64
	IsOrder  bool
}

type row struct {
	Customer *customer
	Order    *order
}

var orphans = mr.NamedOutput("orphans", jsonl.Output[order]())

var job = mr.New("join",
	mr.Inputs(
		mr.Map(tagCustomer).From(csv.Input[customer]()).Named("customers"),
		mr.Map(tagOrder).From(jsonl.Input[order]()).Named("orders"),
	),
	mr.Reduce(join).To(csv.Output[sale]()).Route(byDay),
).GroupBy("Customer").Reducers(mr.Auto)

func main() { mr.Main(job) }

func tagCustomer(_ *mr.Context, _ int64, c customer, emit mr.Emit[key, row]) error {
	emit(key{c.ID, false}, row{Customer: &c})
	return nil
}

func tagOrder(_ *mr.Context, _ int64, o order, emit mr.Emit[key, row]) error {
	emit(key{o.Customer, true}, row{Order: &o})
	return nil
}

func join(ctx *mr.Context, _ key, rows iter.Seq[row], emit mr.Emit[mr.None, sale]) error {
	var buyer *customer
	for r := range rows {
		switch {
		case r.Customer != nil:
			buyer = r.Customer
		case buyer == nil:
			orphans.Write(ctx, mr.None{}, *r.Order)
		default:
			emit(mr.None{}, sale{buyer.Name, r.Order.Item, r.Order.At})
		}
	}
	return nil
}

func byDay(_ mr.None, s sale) string { return "dt=" + s.At.UTC().Format(time.DateOnly) }
