package policy

import (
	"fmt"
	"math"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// Percent formats a share for a reason, as in "92.5%".
func Percent(share float64) string {
	if math.IsNaN(share) {
		return "an unknown share"
	}
	return fmt.Sprintf("%.4g%%", math.Round(1000*share)/10)
}

// Quotient is zero where there is nothing to divide by.
func Quotient(a, b float64) float64 {
	if b <= 0 {
		return 0
	}
	return a / b
}

// Share is a fraction of some memory.
func Share(of float64, whole wire.MiB) wire.MiB { return wire.MiB(of * float64(whole)) }
