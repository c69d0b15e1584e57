// Usage: node visit.js NAME URL
// Clicks the page's button, saves NAME.png, and prints what it has found as JSON.
const fs = require('fs');
const { chromium } = require('playwright-core');

// What the kernel says of each process of a page, beside our own. Chromium rewrites its arguments as one line.
function describeRenderers() {
  const read = (pid, name) => fs.readFileSync(`/proc/${pid}/${name}`, 'utf8');
  const field = (pid, name) => read(pid, 'status').match(new RegExp(`^${name}:\t(.*)`, 'm'))[1];
  return fs.readdirSync('/proc').filter(Number).flatMap(pid => {
    try {
      if (!read(pid, 'cmdline').includes('--type=renderer')) return [];
      return {
        pidNamespaces: field(pid, 'NSpid').split('\t').length,
        ownNetwork: !read(pid, 'net/dev').includes('eth0'),
        mounts: read(pid, 'mounts').length,
        ownFilters: field(pid, 'Seccomp_filters') - field('self', 'Seccomp_filters'),
      };
    } catch (error) {
      if (['ENOENT', 'ESRCH', 'EINVAL'].includes(error.code)) return []; // it has ended
      throw error;
    }
  });
}

// The page is white but for its text, so the dark pixels of a screenshot are that text.
async function countDarkPixels(base64) {
  const image = new Image();
  image.src = `data:image/png;base64,${base64}`;
  await image.decode();
  const canvas = new OffscreenCanvas(image.width, image.height).getContext('2d');
  canvas.drawImage(image, 0, 0);
  return canvas.getImageData(0, 0, image.width, image.height).data.filter((value, i) => i % 4 === 0 && value < 64).length;
}

async function main(name, url) {
  const browser = await chromium.launch({
    executablePath: '/usr/bin/chromium',
    chromiumSandbox: true,
    args: ['--disable-background-networking'],
  });
  const page = await browser.newPage({ viewport: { width: 480, height: 160 } });
  const darkness = async options => page.evaluate(countDarkPixels, (await page.screenshot(options)).toString('base64'));
  await page.goto(url);
  const before = await darkness();
  await page.click('button');
  const after = await darkness({ path: `${name}.png` });
  const text = await page.textContent('p');
  // Without a font, each letter would be the same box, or nothing.
  const widths = await page.evaluate(() =>
    ['iiii', 'MMMM'].map(letters => new OffscreenCanvas(1, 1).getContext('2d').measureText(letters).width));
  const renderers = describeRenderers();
  await page.goto('chrome://sandbox');
  const verdict = await page.locator('#evaluation:not(:empty)').textContent();
  console.log(JSON.stringify({ text, before, after, widths, renderers, verdict }));
  await browser.close();
}

main(...process.argv.slice(2));
