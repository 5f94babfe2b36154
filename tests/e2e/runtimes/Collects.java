// Allocates, calls System.gc() once, and prints each collector's own figures.
// With an argument it waits for a line first.
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;

public class Collects {
    static final byte[][] kept = new byte[4000][];

    public static void main(String[] args) throws Exception {
        var beans = ManagementFactory.getGarbageCollectorMXBeans();
        if (args.length > 0) {
            System.out.println("ready");
            System.in.read();
        }
        for (int i = 0; i < 100_000; i++)
            kept[i % kept.length] = new byte[1000];
        System.gc();

        long total = 0, old = 0;
        for (GarbageCollectorMXBean bean : beans)
            if (!bean.getName().endsWith("Pauses"))
                total += bean.getCollectionCount();
        for (var pool : ManagementFactory.getMemoryPoolMXBeans())
            if (pool.getName().matches(".*(Old|Tenured) Gen|ZHeap|Shenandoah"))
                old = pool.getCollectionUsage().getUsed();
        System.out.printf("totals collections=%d old_bytes=%d%n", total, old);
    }
}
