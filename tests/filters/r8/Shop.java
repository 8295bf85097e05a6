package com.example.shop;

/** Has overloads, and unrelated methods that an obfuscator gives one name. */
public class Shop {
    static class Item {
        int cents() { return 250; }
        String label(int width) { return "tea"; }
    }

    static class Cart {
        int total;

        void add(Item item) { total += item.cents(); }
        void add(Item[] items, int count) { add(items[count - 1]); }
        void clear() { total = 0; }
        Item cheapest(long limit) { return new Item(); }
        // Two methods on one line look like an inlined call in a map.
        int tax(int rate) { return total * rate; } int tip(double rate) { return (int) rate; }
    }

    public static void main(String[] arguments) {
        Cart cart = new Cart();
        cart.add(new Item[] {cart.cheapest(5)}, 1);
        System.out.println(new Item().label(cart.tax(1) + cart.tip(2)));
        cart.clear();
    }
}
