package tpch

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

func (d Data) shippingPriority(random *rand.Rand) Query {
	segment := []string{"AUTOMOBILE", "BUILDING", "FURNITURE", "HOUSEHOLD", "MACHINERY"}[random.IntN(5)]
	day := date(1995, 3, 1+random.IntN(31))
	q := Query{Name: "Q3", SQL: fmt.Sprintf(`
		select l_orderkey, sum(l_extendedprice * (1 - l_discount)) as revenue, o_orderdate, o_shippriority
		from customer, orders, lineitem
		where c_mktsegment = '%s' and c_custkey = o_custkey and l_orderkey = o_orderkey
			and o_orderdate < date '%s' and l_shipdate > date '%[2]s'
		group by l_orderkey, o_orderdate, o_shippriority
		order by revenue desc, o_orderdate
		limit 10`, segment, day)}

	inSegment := map[string]bool{}
	for customer := range d.rows("customer") {
		inSegment[customer[customerKey]] = customer[customerSegment] == segment
	}
	type unshipped struct {
		key, date, priority string
		revenue             int64
	}
	orders := map[string]*unshipped{}
	for order := range d.rows("orders") {
		if inSegment[order[orderCustomer]] && order[orderDate] < day {
			orders[order[orderKey]] = &unshipped{key: order[orderKey], date: order[orderDate], priority: order[orderShipPriority]}
		}
	}
	for item := range d.rows("lineitem") {
		if order := orders[item[itemOrder]]; order != nil && item[itemShipped] > day {
			order.revenue += item.revenue()
		}
	}
	ranked := slices.SortedFunc(maps.Values(orders), func(a, b *unshipped) int {
		return cmp.Or(cmp.Compare(b.revenue, a.revenue), cmp.Compare(a.date, b.date))
	})
	for _, order := range ranked[:min(10, len(ranked))] {
		if order.revenue > 0 {
			q.Answer = append(q.Answer, columns(order.key, quotient(order.revenue, 1e4), order.date, order.priority))
		}
	}
	return q
}

func (d Data) orderPriority(random *rand.Rand) Query {
	month := 1 + random.IntN(58)
	from, to := date(1993, month, 1), date(1993, month+3, 1)
	q := Query{Name: "Q4", SQL: fmt.Sprintf(`
		select o_orderpriority, count(*)
		from orders
		where o_orderdate >= date '%s' and o_orderdate < date '%s'
			and exists (select * from lineitem where l_orderkey = o_orderkey and l_commitdate < l_receiptdate)
		group by o_orderpriority
		order by o_orderpriority`, from, to)}

	late := map[string]bool{}
	for item := range d.rows("lineitem") {
		if item[itemPromised] < item[itemReceived] {
			late[item[itemOrder]] = true
		}
	}
	counts := map[string]int{}
	for order := range d.rows("orders") {
		if order.within(orderDate, from, to) && late[order[orderKey]] {
			counts[order[orderPriority]]++
		}
	}
	for _, priority := range slices.Sorted(maps.Keys(counts)) {
		q.Answer = append(q.Answer, columns(priority, fmt.Sprint(counts[priority])))
	}
	return q
}

func (d Data) shippingModes(random *rand.Rand) Query {
	all := []string{"AIR", "FOB", "MAIL", "RAIL", "REG AIR", "SHIP", "TRUCK"}
	order, year := random.Perm(len(all)), 1993+random.IntN(5)
	modes, from, to := []string{all[order[0]], all[order[1]]}, date(year, 1, 1), date(year+1, 1, 1)
	q := Query{Name: "Q12", SQL: fmt.Sprintf(`
		select l_shipmode,
			sum(case when o_orderpriority = '1-URGENT' or o_orderpriority = '2-HIGH' then 1 else 0 end),
			sum(case when o_orderpriority <> '1-URGENT' and o_orderpriority <> '2-HIGH' then 1 else 0 end)
		from orders, lineitem
		where o_orderkey = l_orderkey and l_shipmode in ('%s', '%s')
			and l_commitdate < l_receiptdate and l_shipdate < l_commitdate
			and l_receiptdate >= date '%s' and l_receiptdate < date '%s'
		group by l_shipmode
		order by l_shipmode`, modes[0], modes[1], from, to)}

	pressing := map[string]bool{}
	for order := range d.rows("orders") {
		pressing[order[orderKey]] = order[orderPriority] == "1-URGENT" || order[orderPriority] == "2-HIGH"
	}
	total, high := map[string]int{}, map[string]int{}
	for item := range d.rows("lineitem") {
		mode := item[itemShipMode]
		late := item[itemShipped] < item[itemPromised] && item[itemPromised] < item[itemReceived]
		if late && slices.Contains(modes, mode) && item.within(itemReceived, from, to) {
			total[mode]++
			if pressing[item[itemOrder]] {
				high[mode]++
			}
		}
	}
	for _, mode := range slices.Sorted(maps.Keys(total)) {
		q.Answer = append(q.Answer, columns(mode, fmt.Sprint(high[mode]), fmt.Sprint(total[mode]-high[mode])))
	}
	return q
}

func (d Data) promotionEffect(random *rand.Rand) Query {
	month := 1 + random.IntN(60)
	from, to := date(1993, month, 1), date(1993, month+1, 1)
	q := Query{Name: "Q14", SQL: fmt.Sprintf(`
		select 100.00 * sum(case when p_type like 'PROMO%%' then l_extendedprice * (1 - l_discount) else 0 end)
			/ sum(l_extendedprice * (1 - l_discount))
		from lineitem, part
		where l_partkey = p_partkey and l_shipdate >= date '%s' and l_shipdate < date '%s'`, from, to)}

	promoted := map[string]bool{}
	for part := range d.rows("part") {
		promoted[part[partKey]] = strings.HasPrefix(part[partType], "PROMO")
	}
	var total, ofPromoted int64
	for item := range d.rows("lineitem") {
		if item.within(itemShipped, from, to) {
			total += item.revenue()
			if promoted[item[itemPart]] {
				ofPromoted += item.revenue()
			}
		}
	}
	q.Answer = []string{quotient(100*ofPromoted, total)}
	return q
}
