/** Spends nearly all of its time in checksum. */
public class App {
    static long checksum(long sum) {
        for (int turn = 0; turn < 300_000_000; turn++) {
            sum = sum * 31 + turn;
        }
        return sum;
    }

    public static void main(String[] arguments) {
        System.out.println(checksum(arguments.length));
    }
}
