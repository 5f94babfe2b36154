// The twin of ../workloads/orders.c; see the comments there.
using System;
using static Workload;

static class Orders {
    const int Count = 3000000, Levels = 4096, Lifetime = 250000;

    sealed class Fill { public Fill Earlier; public ulong Quantity; }
    sealed class Order {
        public Order Next, Previous;
        public byte[] Client;
        public Fill Fills;
        public ulong Id, Quantity;
    }

    static void Place(Order[] byId, Order level, ulong id, ulong r) {
        Order last = level.Previous;
        var order = new Order {
            Id = id, Quantity = 1 + (ulong)Below(r >> 32, 400), Next = level, Previous = last,
            Client = NewText(12 + (int)(r % 32), r >> 8),
        };
        last.Next = order;
        level.Previous = order;
        byId[id % Lifetime] = order;
    }
    static ulong Retire(Order[] byId, Order order) {
        ulong sum = Digest(order.Client);
        order.Previous.Next = order.Next;
        order.Next.Previous = order.Previous;
        order.Next = order.Previous = null;
        byId[order.Id % Lifetime] = null;
        for (Fill fill = order.Fills; fill != null; fill = fill.Earlier) sum = sum * 31 + fill.Quantity;
        return sum;
    }
    static ulong Trade(Order[] byId, Order level, ulong wanted) {
        ulong sum = 0;
        while (wanted != 0 && level.Next != level) {
            Order order = level.Next;
            var fill = new Fill { Quantity = Math.Min(wanted, order.Quantity), Earlier = order.Fills };
            order.Fills = fill;
            wanted -= fill.Quantity;
            order.Quantity -= fill.Quantity;
            if (order.Quantity == 0) sum += Retire(byId, order);
        }
        return sum;
    }
    public static ulong Run(StallClock c) {
        Order[] levels = new Order[Levels], byId = new Order[Lifetime];
        ulong state = Seed, sum = 0;
        for (int i = 0; i < Levels; i++) {
            var level = new Order();
            levels[i] = level.Next = level.Previous = level;
        }
        for (ulong id = 0; id < Count; id++) {
            ulong r = Next(ref state), s = Next(ref state);
            Order expired = byId[id % Lifetime];
            if (id % 128 == 0) c.Tick();
            if (expired != null) sum += Retire(byId, expired);
            Place(byId, levels[Below(r, Levels)], id, r);
            sum = sum * 31 + Trade(byId, levels[Below(s, Levels)], (ulong)Below(s >> 32, 200));
        }
        return sum;
    }
}
