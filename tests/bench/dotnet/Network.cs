// The twin of ../workloads/network.c; see the comments there.
using static Workload;

static class Network {
    const int Packets = 60000, Events = 700000, Hops = 8, MaxDelay = 1 << 20;

    sealed class Hop { public Hop Earlier; public ulong Time; }
    sealed class Packet { public byte[] Payload; public Hop Route; public ulong Hops; }
    sealed class Event { public Event Child, Sibling; public Packet Packet; public ulong Time; }

    static Event Meld(Event a, Event b) {
        if (a == null || b == null) return a ?? b;
        Event first = b.Time < a.Time ? b : a, second = b.Time < a.Time ? a : b;
        second.Sibling = first.Child;
        first.Child = second;
        return first;
    }
    static Event WithoutRoot(Event root) {
        Event pairs = null, heap = null, after;
        for (Event a = root.Child; a != null; a = after) {
            Event b = a.Sibling;
            after = b?.Sibling;
            Event pair = Meld(a, b);
            pair.Sibling = pairs;
            pairs = pair;
        }
        for (; pairs != null; pairs = after) {
            after = pairs.Sibling;
            pairs.Sibling = null;
            heap = Meld(heap, pairs);
        }
        return heap;
    }
    static Packet NewPacket(ulong r) => new Packet { Payload = NewText(40 + Below(r >> 32, 400), r) };
    static Event SendOn(Event heap, Packet packet, ulong now, ulong r) {
        packet.Route = new Hop { Time = now, Earlier = packet.Route };
        packet.Hops++;
        return Meld(heap, new Event { Time = now + (ulong)Below(r, MaxDelay), Packet = packet });
    }
    static ulong Simulate(StallClock c) {
        ulong state = Seed, sum = 0;
        Event heap = null;
        for (int i = 0; i < Packets + Events; i++) {
            Packet packet = null;
            ulong r = Next(ref state), now = 0;
            if (i % 64 == 0) c.Tick();
            if (i >= Packets) {
                packet = heap.Packet;
                now = heap.Time;
                heap = WithoutRoot(heap);
            }
            if (packet != null && packet.Hops == Hops) {
                sum += Digest(packet.Payload);
                for (Hop hop = packet.Route; hop != null; hop = hop.Earlier) sum = sum * 31 + hop.Time;
                packet = null;
            }
            heap = SendOn(heap, packet ?? NewPacket(r), now, r);
        }
        return sum;
    }
    public static ulong Run(StallClock c) => OnThreads(2, Simulate, c);
}
