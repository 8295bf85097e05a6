// Code to be named: templates, a lambda and the standard library, inlined into one another.
#include <algorithm>
#include <vector>

namespace geometry
{

template <typename T> struct Polygon {
    std::vector<T> sides;

    __attribute__((noinline)) T longest(T limit)
    {
        std::sort(sides.begin(), sides.end(), [limit](T a, T b) { return a % limit < b % limit; });
        return sides.back();
    }
};

} // namespace geometry

int main(int argc, char **)
{
    geometry::Polygon<long> polygon;

    for (int i = 0; i < argc; i++)
        polygon.sides.push_back(i * 7);
    return static_cast<int>(polygon.longest(argc));
}
