package tpch

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
)

func (d Data) pricingSummary(random *rand.Rand) Query {
	last := date(1998, 12, 1-60-random.IntN(61))
	q := Query{Name: "Q1", SQL: fmt.Sprintf(`
		select l_returnflag, l_linestatus, sum(l_quantity), sum(l_extendedprice), sum(l_extendedprice * (1 - l_discount)),
			sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)), avg(l_quantity), avg(l_extendedprice), avg(l_discount), count(*)
		from lineitem
		where l_shipdate <= date '%s'
		group by l_returnflag, l_linestatus
		order by l_returnflag, l_linestatus`, last)}

	type sums struct{ quantity, price, revenue, charge, discount, count int64 }
	groups := map[string]sums{}
	for item := range d.rows("lineitem") {
		if item[itemShipped] > last {
			continue
		}
		key := columns(item[itemReturnFlag], item[itemStatus])
		s := groups[key]
		s.quantity += item.hundredths(itemQuantity)
		s.price += item.hundredths(itemPrice)
		s.revenue += item.revenue()
		s.charge += item.revenue() * (100 + item.hundredths(itemTax))
		s.discount += item.hundredths(itemDiscount)
		s.count++
		groups[key] = s
	}
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		s := groups[key]
		q.Answer = append(q.Answer, columns(key,
			quotient(s.quantity, 100), quotient(s.price, 100), quotient(s.revenue, 1e4), quotient(s.charge, 1e6),
			quotient(s.quantity, 100*s.count), quotient(s.price, 100*s.count), quotient(s.discount, 100*s.count), fmt.Sprint(s.count)))
	}
	return q
}

func (d Data) revenueChange(random *rand.Rand) Query {
	year, discount, quantity := 1993+random.IntN(5), 2+random.Int64N(8), 24+random.Int64N(2)
	from, to := date(year, 1, 1), date(year+1, 1, 1)
	q := Query{Name: "Q6", SQL: fmt.Sprintf(`
		select sum(l_extendedprice * l_discount)
		from lineitem
		where l_shipdate >= date '%s' and l_shipdate < date '%s'
			and l_discount between 0.%02d and 0.%02d and l_quantity < %d`, from, to, discount-1, discount+1, quantity)}

	var sum int64
	for item := range d.rows("lineitem") {
		off := item.hundredths(itemDiscount)
		if item.within(itemShipped, from, to) && discount-1 <= off && off <= discount+1 && item.hundredths(itemQuantity) < 100*quantity {
			sum += item.hundredths(itemPrice) * off
		}
	}
	q.Answer = []string{quotient(sum, 1e4)}
	return q
}
